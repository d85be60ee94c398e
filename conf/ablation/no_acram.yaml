# @package _global_
model:
  acram: false
