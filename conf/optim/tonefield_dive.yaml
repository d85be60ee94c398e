defaults:
  - tonefield
  - _self_

lr: 1.2e-2
optimizer:
  weight_decay: 0.15
