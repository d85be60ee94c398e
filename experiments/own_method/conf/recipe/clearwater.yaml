defaults:
  - base
  - /loss@_global_.loss: clearwater
  - /optim@_global_.optim: short
  - _self_

epochs: 2
image_size: 64
