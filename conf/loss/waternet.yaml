# Water-Net, as in the official program.
defaults:
  - base
  - _self_

l1:
  _target_: uie_lightning.losses.pixel.L1
  weight: 1.0
perceptual:
  weight: 0.05
