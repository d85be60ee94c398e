# @package _global_
# PCAFA-Net's Table 4 on all of LSUI, with a narrow network and small images.
defaults:
  - override /model: pcafa_small
  - override /reduced: pcafa_small
  - override /data: lsui_test400

study: pcafa_ablation_cpu
published: [pcafa_ablation]

recipe:
  epochs: 18
  batch_size: 16
  image_size: 32
  train_size: null
optim:
  lr: 2.0e-3

hydra:
  sweeper:
    params:
      seed: 0,1,2
      ablation: none,no_agsm,no_acram,no_fssam
