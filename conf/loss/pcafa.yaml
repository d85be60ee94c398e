# Cheng et al., Eq. 9 to 13, on images in [-1, 1].
defaults:
  - base
  - _self_

l1:
  _target_: uie_lightning.losses.pixel.L1
  weight: 1.0
  signed: true
ssim:
  _target_: uie_lightning.losses.structural.SSIMLoss
  weight: 1.0
  signed: true
perceptual:
  weight: 1.0
  backbone: vgg19_bn.tv_in1k
  layers: [conv4_4, conv5_1, conv5_2, conv5_3, conv5_4]
  layer_weights: [0.03125, 0.0625, 0.125, 0.25, 1.0]
  distance: l1
  normalisation: signed
