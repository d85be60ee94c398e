# The second phase of U-shape's training.
defaults:
  - ushape
  - _self_

pixel:
  power: 1
