# @package _global_
model:
  skip: false
recipe:
  module:
    adversaries:
      image: {critic: {width: 16}}
optim:
  lr: 1.0e-2 # equalised convolutions scale their weights, and so each step, down
