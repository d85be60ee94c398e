_target_: uie_lightning.training.adversarial.AdversarialModule
critic_steps: 1
multi_scale: true
adversaries:
  image:
    _target_: uie_lightning.losses.adversarial.LeastSquaresGAN
    weight: 1.0
    critic_weight: 0.5
    sum_patches: true
    critic:
      _target_: uie_lightning.networks.baselines.critics.MultiScaleCritic
      width: 64
