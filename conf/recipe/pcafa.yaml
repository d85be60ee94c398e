defaults:
  - base
  - /loss@_global_.loss: pcafa
  - /optim@_global_.optim: pcafa
  - _self_

batch_size: 4
epochs: 100
