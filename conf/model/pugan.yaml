_target_: uie_lightning.networks.PUGAN
width: 64
dropout: 0.5
physics_width: 32
physics_size: 256
