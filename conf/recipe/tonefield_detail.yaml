defaults:
  - base
  - /loss@_global_.loss: tonefield_detail
  - /optim@_global_.optim: tonefield_detail
  - _self_

batch_size: 16
epochs: 56
validate_every: 7
gradient_clip: 1.0
module:
  _target_: uie_lightning.training.tonefield.ToneFieldDetailModule
