# @package _global_
model:
  lab: false
  affb: false
