_target_: uie_lightning.training.adversarial.AdversarialModule
critic_steps: 5
adversaries:
  image:
    _target_: uie_lightning.losses.adversarial.WassersteinGAN
    weight: 1.0
    penalty: 10.0
    critic:
      _target_: uie_lightning.networks.baselines.critics.PatchCritic
      width: 64
