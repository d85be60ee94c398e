defaults:
  - pcafa
  - _self_

perceptual:
  weight: 0.0
