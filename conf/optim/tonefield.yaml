lr: 2.0e-2
optimizer:
  _target_: uie_lightning.training.muon.Muon
  lr: ${..lr}
  betas: [0.9, 0.99]
  weight_decay: 0.4
schedule:
  _target_: uie_lightning.training.schedules.cosine
  final_lr: 1.0e-5
  warmup: 0.05
