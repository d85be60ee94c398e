defaults:
  - base
  - _self_

source:
  _target_: uie_lightning.data.layouts.c60
root: ${oc.env:UIE_DATA_DIR,data}/UIEB
