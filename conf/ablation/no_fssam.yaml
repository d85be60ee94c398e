# @package _global_
model:
  fssam: false
