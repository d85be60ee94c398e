defaults:
  - short
  - /physics/pretraining@_global_.recipe.callbacks.physics
  - _self_

callbacks:
  physics:
    steps: 100
    generated: true
