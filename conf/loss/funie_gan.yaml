# FUnIE-GAN, as in the authors' PyTorch version.
defaults:
  - base
  - /adversary/funie_gan@_global_.recipe.module
  - _self_

l1:
  _target_: uie_lightning.losses.pixel.L1
  weight: 7.0
  signed: true
perceptual:
  weight: 3.0
  layers: [relu5_2]
  normalisation: signed
