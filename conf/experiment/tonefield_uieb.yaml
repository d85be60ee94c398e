# @package _global_
# The shipped tonefield-uieb.
defaults:
  - override /model: tonefield
  - override /data: uieb

study: tonefield

data:
  val_share: 0 # the schedule ends at rest, so the last weights are kept
