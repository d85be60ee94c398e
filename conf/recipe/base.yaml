# The keys of every recipe. The data and trainer groups interpolate from them, so an override there wins.
batch_size: 4
epochs: 100
image_size: 256 # of validation and test images, and of training images unless one of the next two is set
train_size: null
crop: null
validate_every: 1
gradient_clip: null
augment: null # a callable from (inputs, targets) to (inputs, targets)
ema: null # such as 0.999: the weights' moving average is validated and saved
callbacks: {}
module:
  _target_: uie_lightning.training.supervised.SupervisedModule
