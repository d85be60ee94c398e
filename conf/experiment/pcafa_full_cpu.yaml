# @package _global_
# The whole published network on all of LSUI, at a size and length for a CPU.
defaults:
  - override /model: pcafa
  - override /data: lsui_test400

study: full_cpu
published: [pcafa_comparison]

recipe:
  epochs: 2
  image_size: 128
optim:
  lr: 4.0e-4 # the paper's rate is for a hundred epochs
  schedule:
    warmup: 0.05
loss:
  perceptual:
    backbone: resnet18.a1_in1k
trainer:
  val_check_interval: 0.25
