"""The SSIM loss."""

import torch
from kornia.losses import ssim_loss
from torch import Tensor, nn


class SSIMLoss(nn.Module):
    """(1 − SSIM)/2 with a Gaussian window; with `signed`, between images mapped to [−1, 1]."""

    def __init__(self, *, window: int = 11, signed: bool = False) -> None:
        super().__init__()
        self.window = window
        self.signed = signed

    def forward(self, output: Tensor, target: Tensor) -> Tensor:
        # Variances are differences of nearly equal numbers, which half precision loses.
        with torch.autocast(output.device.type, enabled=False):
            output, target = output.float(), target.float()
            if self.signed:
                output, target = output * 2 - 1, target * 2 - 1
            return ssim_loss(output, target, self.window)
