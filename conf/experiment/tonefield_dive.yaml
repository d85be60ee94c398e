# @package _global_
# The shipped tonefield-dive.
defaults:
  - override /model: tonefield_dive
  - override /data: tonefield_mixture

study: tonefield

recipe:
  epochs: 6

data:
  val_share: 0 # the schedule ends at rest, so the last weights are kept
