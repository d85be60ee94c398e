# LSUI with Test-400, its authors' test set. docs/data.md says where the list is.
defaults:
  - lsui
  - _self_

test_list: ${oc.env:UIE_DATA_DIR,data}/splits/ss-uie/LSUI/test.txt
