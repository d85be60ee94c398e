# @package _global_
# The dual-attention paper's Table 2 on NYU scenes, with the loss, size and budget of pcafa_comparison_cpu.
defaults:
  - override /loss: dual_attention_small
  - override /data: synthetic

study: dual_attention_comparison_cpu
published: [dual_attention]

recipe:
  epochs: 1000
  image_size: 64
  train_size: null
  callbacks:
    budget:
      _target_: uie_lightning.training.cpu_budget.CpuBudget
      seconds: 60
data:
  root: ${oc.env:UIE_DATA_DIR,data}/NYU
  test_share: 0.1

hydra:
  sweeper:
    params:
      model: udcp,fusion,rghs,uwcnn_small,funie_gan_small,waternet_small,ushape_small,dual_attention_small
