_target_: uie_lightning.networks.UDCP
window: 9
radius: 50
epsilon: 1.0e-3
