# @package _global_
# The dual-attention paper's Tables 4 and 5.
defaults:
  - override /model: dual_attention
  - override /data: synthetic

study: dual_attention_ablation
published: [dual_attention]

hydra:
  sweeper:
    params:
      seed: 0,1,2
      ablation: none,no_cab,no_lab_affb,no_perceptual
