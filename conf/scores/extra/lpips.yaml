# torchvision downloads AlexNet's weights (233 MB) from download.pytorch.org on first use, and says so.
lpips:
  _target_: uie_lightning.metrics.lpips.build_lpips
  net_type: alex
