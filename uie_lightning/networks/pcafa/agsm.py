"""PCAFA-Net's adaptive gradient simulation module (Cheng et al., section 3.2)."""

import torch
from torch import Tensor, nn

from uie_lightning.networks.initialisation import start_as


class SimpleGate(nn.Module):
    """Multiplies the two halves of the channels."""

    def forward(self, features: Tensor) -> Tensor:
        first, second = features.chunk(2, dim=1)
        return first * second


class DRLB(nn.Module):
    """Dynamic residual learning block: a learned operator on images that starts near the identity."""

    def __init__(self, *, width: int) -> None:
        super().__init__()
        self.expand = nn.Sequential(nn.Conv2d(3, 2 * width, 3, padding=1), SimpleGate())
        self.refine = nn.Sequential(nn.Conv2d(width, 2 * width, 3, padding=1), SimpleGate())
        self.project = nn.Conv2d(width, 3, 3, padding=1)
        start_as(self.project)

    def forward(self, images: Tensor) -> Tensor:
        features = self.expand(images)
        return images + self.project(features + self.refine(features))


class AGSM(nn.Module):
    """One gradient step on ‖Mc − d‖² from c = d, with M and its transpose learned (Eq. 6)."""

    def __init__(self, *, width: int = 16) -> None:
        super().__init__()
        self.degrade = DRLB(width=width)
        self.transpose = DRLB(width=width)
        self.step = nn.Parameter(torch.tensor(0.5))

    def forward(self, degraded: Tensor) -> Tensor:
        return degraded - self.step * self.transpose(self.degrade(degraded) - degraded)
