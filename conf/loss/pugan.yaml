# PUGAN. Its second critic needs the physics networks, whichever generator it trains.
defaults:
  - base
  - /adversary/pugan@_global_.recipe.module
  - /physics/pretraining@_global_.recipe.callbacks.physics
  - _self_

l1:
  _target_: uie_lightning.losses.pixel.L1
  weight: 100.0
  signed: true
gradient:
  _target_: uie_lightning.losses.gradient.GradientDifference
  weight: 2.0 # 1 on images in [-1, 1]
