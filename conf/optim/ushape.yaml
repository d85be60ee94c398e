lr: 5.0e-4
optimizer:
  _target_: torch.optim.Adam
  lr: ${..lr}
  betas: [0.5, 0.999]
schedule:
  _target_: uie_lightning.training.schedules.step_decay
  epochs: 40
  factor: 0.8
