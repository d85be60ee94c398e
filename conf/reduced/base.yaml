# @package _global_
# The comparisons for a CPU: each method keeps its own loss and critics, and all share one optimiser and schedule.
defaults:
  - _self_
  - override /reduced: ${model}
  - override /recipe: ${recipe_for:${full_size:${model}}}
  - override /optim: short

recipe:
  batch_size: 8
  image_size: 64
  train_size: null
  gradient_clip: 1.0
loss:
  perceptual:
    backbone: resnet18.a1_in1k
