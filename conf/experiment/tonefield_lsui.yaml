# @package _global_
# The shipped tonefield-lsui, tested on scenes that it has not seen.
defaults:
  - override /model: tonefield
  - override /data: lsui

study: tonefield

recipe:
  epochs: 90

optim:
  optimizer:
    weight_decay: 0.25

data:
  split: scene
  test_share: 0.2
  val_share: 0 # the schedule ends at rest, so the last weights are kept
