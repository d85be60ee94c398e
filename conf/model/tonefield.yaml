_target_: uie_lightning.networks.ToneField
width: 24
hidden: 96
dropout: 0.2
most_brightening: 2.0 # null follows the references, however far they lift a night scene
