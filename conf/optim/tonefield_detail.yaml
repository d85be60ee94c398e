defaults:
  - tonefield
  - _self_

lr: 6.0e-3
optimizer:
  weight_decay: 0.12
