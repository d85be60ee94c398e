defaults:
  - base
  - /loss@_global_.loss: uwcnn
  - /optim@_global_.optim: uwcnn
  - _self_

batch_size: 16
epochs: 20
