defaults:
  - base
  - _self_

source:
  _target_: uie_lightning.data.layouts.uieb
root: ${oc.env:UIE_DATA_DIR,data}/UIEB
test_share: 0.10112 # 90 of 890
