defaults:
  - dual_attention
  - _self_

perceptual:
  weight: 0.0
