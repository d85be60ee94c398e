# @package _global_
# The whole published network on NYU's scenes, at a size and length for a CPU.
defaults:
  - override /model: dual_attention
  - override /data: synthetic
  - override /optim: short

study: full_cpu
published: [dual_attention]

recipe:
  image_size: 128
optim:
  lr: 5.0e-4
data:
  root: ${oc.env:UIE_DATA_DIR,data}/NYU
  test_share: 0.1
loss:
  perceptual:
    backbone: resnet18.a1_in1k
trainer:
  max_steps: 1000
  val_check_interval: 200
