defaults:
  - base
  - /loss@_global_.loss: liteenhance
  - /optim@_global_.optim: liteenhance
  - _self_

batch_size: 8
epochs: 200
