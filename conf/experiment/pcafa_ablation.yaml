# @package _global_
# PCAFA-Net's Table 4.
defaults:
  - override /model: pcafa
  - override /data: lsui

study: pcafa_ablation
published: [pcafa_ablation]

hydra:
  sweeper:
    params:
      seed: 0,1,2
      ablation: none,no_agsm,no_acram,no_fssam
