# @package _global_
# The dual-attention paper's Tables 2 and 3 on NYU's scenes, with narrow networks and small images.
defaults:
  - /reduced/base
  - /data@_global_.also_test.c60: c60
  - /data@_global_.also_test.euvp: euvp
  - override /data: synthetic

study: dual_attention_comparison_cpu
published: [dual_attention]

recipe:
  epochs: 3
data:
  root: ${oc.env:UIE_DATA_DIR,data}/NYU
  test_share: 0.1

hydra:
  sweeper:
    params:
      model: udcp,fusion,rghs,uwcnn,funie_gan_small,waternet_small,ushape_small,dual_attention_small
