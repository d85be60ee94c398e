defaults:
  - base
  - _self_

source:
  _target_: uie_lightning.data.layouts.euvp
root: ${oc.env:UIE_DATA_DIR,data}/EUVP
