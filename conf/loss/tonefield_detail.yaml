defaults:
  - tonefield
  - _self_

log_mse:
  floor: 2.0e-4
pair_ssim:
  weight: 6.0
  rows: 4
  columns: 4
