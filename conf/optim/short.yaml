# For small networks and runs of a few minutes.
lr: 3.0e-3
optimizer:
  _target_: torch.optim.AdamW
  lr: ${..lr}
  betas: [0.9, 0.99]
  weight_decay: 0.01
schedule:
  _target_: uie_lightning.training.schedules.cosine
  final_lr: 1.0e-5
  warmup: 0.05
