_target_: uie_lightning.networks.PCAFANet
width: 64
blocks: 30 # fits the paper's parameter count; 15 fits its operation count
agsm: true
acram: true
fssam: true
colour_spaces: [rgb, lab, hsi]
agsm_width: 16
fssam_shortcut: false
norm: layer # or: instance
dropout: 0.0
skip: false
