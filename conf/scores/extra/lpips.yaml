# torchvision downloads AlexNet's weights (233 MB) from download.pytorch.org on first use, and says so.
lpips:
  _target_: torchmetrics.image.LearnedPerceptualImagePatchSimilarity
  net_type: alex
