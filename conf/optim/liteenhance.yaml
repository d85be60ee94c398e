lr: 2.0e-4
optimizer:
  _target_: torch.optim.Adam
  lr: ${..lr}
  betas: [0.9, 0.999]
schedule:
  _target_: uie_lightning.training.schedules.step_decay
  epochs: 50
  factor: 0.7
