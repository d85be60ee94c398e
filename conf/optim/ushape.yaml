lr: 5.0e-4
optimizer:
  _target_: torch.optim.Adam
  lr: ${..lr}
  betas: [0.5, 0.999]
schedule:
  _target_: uie_lightning.training.second_phase.two_step_decays
  epochs: 40
  factor: 0.8
  start: ${oc.select:recipe.callbacks.second_phase.start,1.0}
  second_rate: 0.4 # 2e-4
  second_epochs: 50
