# @package _global_
# The dual-attention paper's Tables 2 and 3.
defaults:
  - /data@_global_.also_test.c60: c60
  - /data@_global_.also_test.euvp: euvp
  - override /data: synthetic

study: dual_attention_comparison
published: [dual_attention]

scores:
  names: all

hydra:
  sweeper:
    params:
      seed: 0,1,2
      model: udcp,fusion,rghs,uwcnn,funie_gan,waternet,ushape,dual_attention
