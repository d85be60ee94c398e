defaults:
  - base
  - /loss@_global_.loss: funie_gan
  - /optim@_global_.optim: funie_gan
  - _self_

batch_size: 8
epochs: 201
