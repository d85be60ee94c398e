defaults:
  - base
  - _self_

charbonnier:
  _target_: uie_lightning.losses.pixel.Charbonnier
  weight: 1.0
  epsilon: 1.0e-3
perceptual:
  weight: 0.1
