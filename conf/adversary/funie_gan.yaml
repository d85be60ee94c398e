_target_: uie_lightning.training.adversarial.AdversarialModule
critic_steps: 1
adversaries:
  image:
    _target_: uie_lightning.losses.adversarial.LeastSquaresGAN
    weight: 1.0
    critic_weight: 5.0
    critic:
      _target_: uie_lightning.networks.baselines.critics.PatchCritic
      width: 32
      condition_channels: 3
      batch_norm: true
