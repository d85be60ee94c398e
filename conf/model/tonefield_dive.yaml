_target_: uie_lightning.networks.ToneFieldDive
width: 32
hidden: 128
dropout: 0.1
