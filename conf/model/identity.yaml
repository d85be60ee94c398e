_target_: uie_lightning.networks.Identity
