defaults:
  - short
  - _self_

formation:
  _target_: clearwater.FormationLoss
  weight: 0.2
