_target_: uie_lightning.networks.UWCNN
width: 16
