# @package _global_
model:
  width: 16
  blocks: 4
