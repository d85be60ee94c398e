defaults:
  - base
  - /water: paper
  - _self_

source:
  _target_: uie_lightning.data.synthesis.source.SyntheticSource
root: null # SUNRGBD or NYU in the data folder, whichever holds more scenes
nearest: 0.5
farthest: 15.0
most_missing_depth: 0.35
test_share: 0.01866 # 430 of 23,040
val_share: 0.02
