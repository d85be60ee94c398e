defaults:
  - base
  - _self_

source:
  _target_: uie_lightning.data.layouts.lsui
root: ${oc.env:UIE_DATA_DIR,data}/LSUI
test_share: 0.09348 # 400 of 4279
