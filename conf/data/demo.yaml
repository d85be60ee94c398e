defaults:
  - base
  - /water: paper
  - _self_

source:
  _target_: uie_lightning.data.synthesis.demo.demo
scenes: 60
nearest: 0.5
farthest: 6.0
