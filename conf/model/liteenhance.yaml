_target_: uie_lightning.networks.LiteEnhanceNet
width: 16
