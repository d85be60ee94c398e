# U-shape Transformer. Each term is averaged over four sizes.
defaults:
  - base
  - /adversary/ushape@_global_.recipe.module
  - _self_

pixel:
  _target_: uie_lightning.losses.summed.SummedError
  weight: 0.1
  power: 2
ssim:
  _target_: uie_lightning.losses.structural.SSIMLoss
  weight: 200.0 # -100 SSIM, but for a constant
lab:
  _target_: uie_lightning.losses.colour_spaces.LabLoss
  weight: 0.001
lch:
  _target_: uie_lightning.losses.colour_spaces.LChLoss
  weight: 1.0
perceptual:
  weight: 100.0
  layers: [relu5_2]
  normalisation: unit
