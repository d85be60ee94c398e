_target_: uie_lightning.training.adversarial.AdversarialModule
critic_steps: 10
depth_condition: true
adversaries:
  image:
    _target_: uie_lightning.losses.adversarial.WassersteinGAN
    weight: 10.0
    penalty: 1.0
    critic:
      _target_: uie_lightning.networks.baselines.critics.PatchCritic
      width: 64
  depth:
    _target_: uie_lightning.losses.adversarial.WassersteinGAN
    weight: 1.0
    penalty: 1.0
    critic:
      _target_: uie_lightning.networks.baselines.critics.PatchCritic
      width: 64
      condition_channels: 1
