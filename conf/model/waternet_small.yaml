defaults:
  - waternet
  - _self_

width: 4
