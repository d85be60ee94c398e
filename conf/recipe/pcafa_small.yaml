defaults:
  - base
  - /loss@_global_.loss: pcafa_small
  - /optim@_global_.optim: short
  - _self_

batch_size: 4
epochs: 12
train_size: 96
gradient_clip: 1.0
