# @package _global_
# PCAFA-Net's Tables 1 and 2 on LSUI, with narrow networks and small images.
defaults:
  - /reduced/base
  - /data@_global_.also_test.c60: c60
  - /data@_global_.also_test.u45: u45
  - override /data: lsui_test400

study: pcafa_comparison_cpu
published: [pcafa_comparison]

recipe:
  epochs: 3

hydra:
  sweeper:
    params:
      model: funie_gan_small,ushape_small,waternet_small,ugan_small,pugan_small,liteenhance,pcafa_small
