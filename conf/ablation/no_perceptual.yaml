# @package _global_
loss:
  perceptual:
    weight: 0.0
