lr: 3.0e-4
optimizer:
  _target_: torch.optim.Adam
  lr: ${..lr}
  betas: [0.5, 0.99]
schedule:
  _target_: uie_lightning.training.schedules.constant
