_target_: uie_lightning.networks.ToneFieldDetail
width: 16
hidden: 160
detail: 16
dropout: 0.1
