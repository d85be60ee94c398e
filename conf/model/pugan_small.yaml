defaults:
  - pugan
  - _self_

width: 8
dropout: 0.0
physics_width: 8
physics_size: 64
