"""LiteEnhanceNet's SSIM loss."""

import torch
from torch import Tensor, nn
from torchmetrics.functional.image import structural_similarity_index_measure


class BoxSSIMLoss(nn.Module):
    """1 − SSIM over a flat 11×11 window. The authors' window, a Gaussian with σ = 10, is nearly flat."""

    def forward(self, output: Tensor, target: Tensor) -> Tensor:
        with torch.autocast(output.device.type, enabled=False):
            similarity = structural_similarity_index_measure(output, target, gaussian_kernel=False, data_range=1.0)
        return 1 - torch.as_tensor(similarity)
