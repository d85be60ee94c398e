defaults:
  - base
  - _self_

source:
  _target_: uie_lightning.data.layouts.u45
root: ${oc.env:UIE_DATA_DIR,data}/U45
