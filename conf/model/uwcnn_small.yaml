defaults:
  - uwcnn
  - _self_

width: 8
