defaults:
  - base
  - /loss@_global_.loss: ushape
  - /optim@_global_.optim: ushape
  - _self_

batch_size: 1
epochs: 800
callbacks:
  second_phase:
    _target_: uie_lightning.training.second_phase.SecondPhase
    start: 0.75 # 600 epochs of squared error, then 200 of absolute
