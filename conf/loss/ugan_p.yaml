# UGAN-P.
defaults:
  - ugan
  - _self_

gradient:
  _target_: uie_lightning.losses.gradient.GradientDifference
  weight: 2.0 # 1 on images in [-1, 1]
