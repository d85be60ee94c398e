defaults:
  - base
  - _self_

source:
  _target_: uie_lightning.data.layouts.folder
root: ???
