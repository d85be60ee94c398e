lr: 1.0e-3
optimizer:
  _target_: torch.optim.Adam
  lr: ${..lr}
  betas: [0.9, 0.999]
schedule:
  _target_: uie_lightning.training.schedules.constant
