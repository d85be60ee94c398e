# A method without weights: `train` only tests it, so that it can join a sweep.
defaults:
  - pcafa_small
