# UIEB, trained on together with LSUI (without Test-400) and with generated pairs. docs/tonefield.md describes the parts.
defaults:
  - uieb
  - _self_

_target_: uie_lightning.data.mixture.MixtureDataModule
source:
  _target_: uie_lightning.data.mixture.DiveMixture
lsui_root: ${oc.env:UIE_DATA_DIR,data}/LSUI
lsui_test_list: ${oc.env:UIE_DATA_DIR,data}/splits/ss-uie/LSUI/test.txt
rooms_root: ${oc.env:UIE_DATA_DIR,data}/NYU
teacher: tonefield-uieb # it must not have seen the test images; null keeps LSUI's own references
teacher_share: 0.65
counts: # samples in an epoch
  uieb: 3400
  lsui: 3800
  daylight: 3000
  lamp: 900
  air: 1400
  dark: 300
