defaults:
  - funie_gan
  - _self_

width: 8
