# For our models that have no recipe of their own. A method without weights is only tested.
defaults:
  - base
  - /loss@_global_.loss: short
  - /optim@_global_.optim: short
  - _self_

batch_size: 4
epochs: 12
train_size: 96
gradient_clip: 1.0
