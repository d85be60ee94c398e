# @package _global_
# The whole published network on NYU's scenes, at a length for a CPU.
defaults:
  - override /model: dual_attention
  - override /data: synthetic
  - override /optim: short

study: full_cpu
published: [dual_attention]

optim:
  lr: 5.0e-4
data:
  root: ${oc.env:UIE_DATA_DIR,data}/NYU
  test_share: 0.1
loss:
  perceptual:
    backbone: resnet18.a1_in1k
trainer:
  max_steps: 3200
  val_check_interval: 400
  check_val_every_n_epoch: null
