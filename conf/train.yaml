defaults:
  - _self_
  - folders
  - model: pcafa_small
  - recipe: ${model} # brings its own loss and optim
  - data: demo
  - trainer: default
  - logger: offline
  - scores: default
  - ablation: none
  - experiment: null

seed: 0
init_from: null # a checkpoint, a weights file or a shipped name to fine-tune
