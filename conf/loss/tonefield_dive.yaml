defaults:
  - tonefield
  - _self_

pair_ssim:
  weight: 8.0
tinted_whites:
  _target_: uie_lightning.losses.harm.TintedWhites
  weight: 14.0
lifted_blacks:
  _target_: uie_lightning.losses.harm.LiftedBlacks
  weight: 10.0
added_violet:
  _target_: uie_lightning.losses.harm.AddedViolet
  weight: 20.0
