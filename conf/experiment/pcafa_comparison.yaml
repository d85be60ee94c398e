# @package _global_
# PCAFA-Net's Tables 1 and 2.
defaults:
  - /data@_global_.also_test.c60: c60
  - /data@_global_.also_test.u45: u45

study: pcafa_comparison
published: [pcafa_comparison, pcafa_complexity]

hydra:
  sweeper:
    params:
      seed: 0,1,2
      data: lsui,uieb
      model: funie_gan,ushape,waternet,ugan,pugan,liteenhance,pcafa
