# @package _global_
# PCAFA-Net's Table 4, at about a minute of one core for each job.
defaults:
  - override /model: pcafa_small
  - override /data: lsui

study: pcafa_ablation_cpu
published: [pcafa_ablation]

recipe:
  epochs: 6
  train_size: 64
  image_size: 128

hydra:
  sweeper:
    params:
      seed: 0,1,2
      ablation: none,no_agsm,no_acram,no_fssam
