# @package _global_
# The shipped tonefield-lsui.
defaults:
  - override /model: tonefield_detail
  - override /data: lsui_test400

study: tonefield

data:
  val_share: 0.03
