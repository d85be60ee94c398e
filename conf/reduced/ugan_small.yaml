# @package _global_
recipe:
  module:
    critic_steps: 1 # so that the generator takes as many steps as the other methods
    adversaries:
      image: {critic: {width: 16}}
