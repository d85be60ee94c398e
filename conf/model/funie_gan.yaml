_target_: uie_lightning.networks.FUnIEGAN
width: 32
