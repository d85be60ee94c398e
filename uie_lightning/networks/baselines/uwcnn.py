"""UWCNN (Li, Anwar and Porikli, Pattern Recognition 2020)."""

import torch
from torch import Tensor, nn

from uie_lightning.networks.baselines.pix2pix import encode
from uie_lightning.networks.contract import ImageNetwork


class UWCNN(ImageNetwork):
    """Three densely connected groups of three convolutions predict a residual. There is no HSI post-processing."""

    def __init__(self, *, width: int = 16) -> None:
        super().__init__(signed=True)
        self.groups = nn.ModuleList(_group(3 + 3 * width * index, width) for index in range(3))
        self.head = nn.Conv2d(3 + 9 * width, 3, 3, padding=1)

    def enhance(self, images: Tensor) -> Tensor:
        features = images
        for group in self.groups:
            features = torch.cat([features, *encode(group.children(), features)], dim=1)
        return images + self.head(features)


def _group(inputs: int, width: int) -> nn.ModuleList:
    return nn.ModuleList(
        nn.Sequential(nn.Conv2d(channels, width, 3, padding=1), nn.ReLU()) for channels in (inputs, width, width)
    )
