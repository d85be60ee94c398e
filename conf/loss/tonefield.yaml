defaults:
  - base
  - _self_

log_mse:
  _target_: uie_lightning.losses.log_mse.LogMSE
  weight: 1.0
  floor: 5.0e-4
pair_ssim:
  _target_: uie_lightning.losses.pair_ssim.PairSSIMLoss
  weight: 10.0
