defaults:
  - ugan
  - _self_

width: 16
depth: 4
dropout: 0.0
