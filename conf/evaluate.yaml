defaults:
  - common
  - model: null # in place of a checkpoint
  - data: null
  - trainer: default
  - scores: default
  - _self_

checkpoint: null # a checkpoint, a weights file or a shipped name
weights: null # for model=: a plain state dict, as a method's authors released it

scores:
  names: all

# What the data and trainer groups would take from a training recipe.
recipe:
  epochs: 1
  validate_every: 1
  gradient_clip: null
  batch_size: 4
  image_size: trained # the size in the checkpoint, else 256
  train_size: null
  crop: null
