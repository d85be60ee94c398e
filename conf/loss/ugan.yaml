# UGAN.
defaults:
  - base
  - /adversary/ugan@_global_.recipe.module
  - _self_

l1:
  _target_: uie_lightning.losses.pixel.L1
  weight: 100.0
  signed: true
