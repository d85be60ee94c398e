defaults:
  - dual_attention
  - _self_

width: 16
stages: 2
depth: 1
heads: 2
window: 4
mlp_ratio: 2.0
drop_path: 0.0
