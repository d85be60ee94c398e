_target_: uie_lightning.networks.WaterNet
width: 32
