defaults:
  - folders
  - model: null # a method without weights, in place of a checkpoint
  - data: ???
  - scores: default
  - _self_

checkpoint: null # a checkpoint, a weights file or a shipped name
device: auto

scores:
  names: all

# What the data group would take from a training recipe.
recipe:
  batch_size: 4
  image_size: trained # the size in the checkpoint, else 256
  train_size: null
  crop: null
