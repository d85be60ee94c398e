# The second phase of U-shape's training alone, for the checkpoint given as init_from.
defaults:
  - base
  - /loss@_global_.loss: ushape_l1
  - /optim@_global_.optim: ushape_l1
  - _self_

batch_size: 1
epochs: 200
