defaults:
  - short
  - _self_

# Equalised convolutions scale their weights, and so each step, down.
lr: 1.0e-2
