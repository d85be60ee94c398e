defaults:
  - base
  - /loss@_global_.loss: dual_attention_small
  - /optim@_global_.optim: ushape_small
  - _self_

epochs: 12
image_size: 64
gradient_clip: 1.0
