defaults:
  - base
  - _self_

l1:
  _target_: uie_lightning.losses.pixel.L1
  weight: 2.0
ssim:
  _target_: uie_lightning.losses.structural.SSIMLoss
  weight: 1.0
