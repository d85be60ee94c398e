defaults:
  - base
  - /loss@_global_.loss: dual_attention
  - /optim@_global_.optim: dual_attention
  - _self_

batch_size: 2
epochs: 200
