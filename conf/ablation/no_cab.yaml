# @package _global_
model:
  cab: false
