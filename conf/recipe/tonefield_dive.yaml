defaults:
  - base
  - /loss@_global_.loss: tonefield_dive
  - /optim@_global_.optim: tonefield_dive
  - _self_

batch_size: 32
epochs: 200
train_size: 128
validate_every: 20
gradient_clip: 1.0
augment:
  _target_: uie_lightning.data.synthesis.water_jitter.DiveJitter
  exposure: 1.3
  boards: 0.6
  water:
    _target_: uie_lightning.data.synthesis.water_jitter.WaterJitter
    balanced: 0.03
    filtered: 0.06
    swapped: 0.04
    dark: 0.0
    open_water: 0.015
    no_red: 0.05
module:
  _target_: uie_lightning.training.tonefield.ToneFieldModule
