defaults:
  - base
  - /loss@_global_.loss: pugan
  - /optim@_global_.optim: pugan
  - /physics/pretraining@_global_.recipe.callbacks.physics
  - _self_

batch_size: 32
epochs: 200
