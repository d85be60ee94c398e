defaults:
  - liteenhance
  - _self_

width: 8
