defaults:
  - base
  - /loss@_global_.loss: tonefield
  - /optim@_global_.optim: tonefield
  - _self_

batch_size: 16
epochs: 180
train_size: 128
validate_every: 20
gradient_clip: 1.0
augment:
  _target_: uie_lightning.data.water_jitter.WaterJitter
  balanced: 0.1
  filtered: 0.12
  swapped: 0.12
  dark: 0.04
  open_water: 0.03
  no_red: 0.07
module:
  _target_: uie_lightning.training.tonefield.ToneFieldModule
