defaults:
  - _self_
  - common
  - model: pcafa_small
  - recipe: ${recipe_for:${model}} # brings its own loss and optim
  - data: demo
  - trainer: default
  - logger: offline
  - scores: default
  - optional reduced: null # what the studies for a CPU change about one method
  - experiment: null
  - addon: null
  - ablation: none

seed: 0
compile: auto # or: true, false
also_test: {} # more datasets to test on: +data@also_test.u45=u45
init_from: null # a checkpoint, a weights file or a shipped name to fine-tune
extend: null # trains a finished run further, to this many epochs in all
fresh: false # true sets the folder's run aside and starts again
