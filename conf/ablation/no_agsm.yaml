# @package _global_
model:
  agsm: false
