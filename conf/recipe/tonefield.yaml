defaults:
  - base
  - /loss@_global_.loss: tonefield
  - /optim@_global_.optim: tonefield
  - _self_

batch_size: 16
epochs: 220
train_size: 128
validate_every: 20
gradient_clip: 1.0
augment:
  _target_: uie_lightning.data.synthesis.water_jitter.WaterJitter
  balanced: 0.07
  filtered: 0.085
  swapped: 0.05
  dark: 0.03
  open_water: 0.02
  no_red: 0.05
module:
  _target_: uie_lightning.training.tonefield.ToneFieldModule
