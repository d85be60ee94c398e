defaults:
  - pcafa
  - _self_

width: 8
blocks: 2
agsm_width: 4
