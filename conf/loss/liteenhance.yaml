# LiteEnhanceNet.
defaults:
  - base
  - _self_

mse:
  _target_: torch.nn.MSELoss
  weight: 1.0
ssim:
  _target_: uie_lightning.losses.box_ssim.BoxSSIMLoss
  weight: 1.0
perceptual:
  weight: 1.0
  backbone: vgg19_bn.tv_in1k
  layers: [conv5_4]
  distance: l1
  normalisation: unit
