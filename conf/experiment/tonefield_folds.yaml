# @package _global_
# Five-fold cross-validation of tonefield-uieb's recipe.
defaults:
  - override /model: tonefield
  - override /data: uieb

study: tonefield_folds

data:
  folds: 5
  val_share: 0

hydra:
  sweeper:
    params:
      data.fold: 0,1,2,3,4
