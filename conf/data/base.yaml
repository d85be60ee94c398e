_target_: uie_lightning.data.datamodule.EnhancementDataModule
source:
  _partial_: true # it is given every key that the data module does not take
name: null # the label in results; by default the source's
batch_size: ${recipe.batch_size} # over all devices
image_size: ${recipe.image_size} # null scores whole images
train_size: ${recipe.train_size}
crop: ${recipe.crop}
flip: true
workers: null
split: random # or: reference, scene
split_seed: 0
test_share: 0.1
val_share: 0.05 # of the training part
folds: null
fold: 0
train_list: null
val_list: null
test_list: null
partial_lists: false
unlabelled: null # a folder of images without references, which join each training batch
stretch_pairs: false # accept an input and a reference of different proportions
