_target_: uie_lightning.networks.Fusion
levels: 5
