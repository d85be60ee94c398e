# @package _global_
# Every method on UIEB at 64×64, with one loss and one minute of processor time each.
defaults:
  - override /loss: dual_attention_small
  - override /data: uieb

study: pcafa_comparison_cpu
published: [pcafa_comparison]

recipe:
  epochs: 1000
  validate_every: 1
  image_size: 64
  train_size: null
  crop: null
  callbacks:
    budget:
      _target_: uie_lightning.training.cpu_budget.CpuBudget
      seconds: 60

hydra:
  sweeper:
    params:
      model: >-
        udcp,fusion,rghs,uwcnn_small,liteenhance_small,waternet_small,funie_gan_small,ugan_small,ushape_small,
        pugan_small,pcafa_small,dual_attention_small,tonefield
