_target_: uie_lightning.networks.RGHS
