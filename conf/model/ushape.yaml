_target_: uie_lightning.networks.UShapeTransformer
width: 32
image_size: 256 # every image is resized to this and back
depth: 4
skip: false
