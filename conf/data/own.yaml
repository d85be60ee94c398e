# Your own function or Dataset class: data=own data.source._target_=my_module.MyPairs +data.ARGUMENT=VALUE
defaults:
  - base
  - _self_

source:
  _target_: ???
split: reference
