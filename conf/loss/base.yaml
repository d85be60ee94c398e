# Every loss has this term, so loss.perceptual.* works with every recipe. A term of weight 0 is not built.
perceptual:
  _target_: uie_lightning.losses.perceptual.PerceptualLoss
  weight: 0.0
  backbone: vgg19.tv_in1k
  weights_file: null
  pretrained: true # false leaves the weights random, for benchmarks
  layers: [relu5_4]
  layer_weights: [1.0]
  distance: mse
  normalisation: backbone
