# The second phase of U-shape's training: give it the first one's checkpoint as init_from.
defaults:
  - base
  - /loss@_global_.loss: ushape_l1
  - /optim@_global_.optim: ushape_l1
  - _self_

batch_size: 1
epochs: 200
