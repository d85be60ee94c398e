defaults:
  - /water/jerlov@water
  - _self_

_target_: uie_lightning.training.physics_pretraining.PhysicsPretraining
root: null # an RGB-D set; null is SUNRGBD or NYU in the data folder, as for data=synthetic
generated: false # true draws reefs where root is null: for trials, not for results
farthest: 10.0
steps: 2000
batch_size: 2
lr: 1.0e-3
weight_decay: 1.0e-3
