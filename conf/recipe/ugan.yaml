defaults:
  - base
  - /loss@_global_.loss: ugan
  - /optim@_global_.optim: ugan
  - _self_

batch_size: 8
epochs: 50
