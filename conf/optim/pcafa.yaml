lr: 1.0e-4
optimizer:
  _target_: torch.optim.AdamW
  lr: ${..lr}
  betas: [0.9, 0.999]
  weight_decay: 0.01
schedule:
  _target_: uie_lightning.training.schedules.cosine
  final_lr: 1.0e-6
  warmup: 0.0
