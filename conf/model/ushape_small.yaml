defaults:
  - ushape
  - _self_

width: 8
image_size: 64
depth: 1
skip: true
