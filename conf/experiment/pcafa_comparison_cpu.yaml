# @package _global_
# PCAFA-Net's Tables 1 and 2, with narrow networks and small images.
defaults:
  - /reduced/base
  - /data@_global_.also_test.c60: c60
  - /data@_global_.also_test.u45: u45
  - override /data: lsui_test400

study: pcafa_comparison_cpu
published: [pcafa_comparison]

recipe:
  epochs: 1000
trainer:
  max_steps: 1400 # three epochs of LSUI

hydra:
  sweeper:
    params:
      data: lsui_test400,uieb
      model: funie_gan_small,ushape_small,waternet_small,ugan_small,pugan_small,liteenhance,pcafa_small
