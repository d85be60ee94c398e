defaults:
  - base
  - _self_

log_mse:
  _target_: uie_lightning.losses.log_mse.LogMSE
  weight: 1.0
  floor: 1.0e-3
pair_ssim:
  _target_: uie_lightning.losses.pair_ssim.PairSSIMLoss
  weight: 6.0
