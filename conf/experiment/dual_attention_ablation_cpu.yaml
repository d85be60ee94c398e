# @package _global_
# The dual-attention paper's Tables 4 and 5 on all of NYU's scenes, with a narrow network and small images.
defaults:
  - override /model: dual_attention_small
  - override /data: synthetic

study: dual_attention_ablation_cpu
published: [dual_attention]

recipe:
  epochs: 16
  batch_size: 8
  image_size: 64
  train_size: null
optim:
  lr: 2.0e-3
data:
  root: ${oc.env:UIE_DATA_DIR,data}/NYU
  test_share: 0.1
loss:
  perceptual:
    weight: 0.1
    backbone: resnet18.a1_in1k

hydra:
  sweeper:
    params:
      seed: 0,1,2
      ablation: none,no_cab,no_lab_affb,no_perceptual
