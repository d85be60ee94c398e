# @package _global_
# Joins any supervised recipe, and needs data.unlabelled=FOLDER.
recipe:
  ema: 0.999
loss:
  consistency:
    _target_: uie_lightning.losses.consistency.Consistency
    weight: 0.2
    colour: 0.1
    noise: 0.01
