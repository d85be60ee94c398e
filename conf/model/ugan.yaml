_target_: uie_lightning.networks.UGAN
width: 64
depth: 8 # sides are padded to a multiple of 2 to this power
dropout: 0.5
