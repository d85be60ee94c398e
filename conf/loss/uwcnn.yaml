# UWCNN. Unverified: no training code is released, so this is recalled from the paper.
defaults:
  - base
  - _self_

mse:
  _target_: torch.nn.MSELoss
  weight: 1.0
ssim:
  _target_: uie_lightning.losses.structural.SSIMLoss
  weight: 2.0 # 1 - SSIM
