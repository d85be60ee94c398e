_target_: uie_lightning.networks.ToneField
width: 24
hidden: 96
dropout: 0.2
