defaults:
  - base
  - /loss@_global_.loss: ushape
  - /optim@_global_.optim: ushape
  - _self_

batch_size: 1
epochs: 600
