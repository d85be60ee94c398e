defaults:
  - base
  - /loss@_global_.loss: waternet
  - /optim@_global_.optim: waternet
  - _self_

batch_size: 16
epochs: 400
train_size: 112
