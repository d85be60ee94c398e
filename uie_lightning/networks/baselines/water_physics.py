"""PUGAN's physics networks, which estimate distance, attenuation and transmission from one underwater image."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from uie_lightning.networks.contract import resize

# The image is divided by the transmission, so the gain is at most ten.
LOWEST_TRANSMISSION = 0.1


class WaterEstimate(NamedTuple):
    depth: Tensor  # N×1×H×W, from 0 (near) to 1 (far)
    attenuation: Tensor  # N×3, per metre
    transmission: Tensor  # N×1×H×W


class WaterPhysics(nn.Module):
    """The attenuation networks end in a linear layer, so they see a copy of the image with sides of `size`."""

    def __init__(self, *, width: int = 32, size: int = 256) -> None:
        super().__init__()
        self.size = size
        self.attenuation = nn.ModuleList(_attenuation_network(width, size) for _ in range(3))
        self.depth = nn.Sequential()
        for inputs, outputs in pairwise([3, width // 2, width, width // 2, 3, 3]):
            self.depth.extend([_conv(inputs, outputs), nn.InstanceNorm2d(outputs), nn.ReLU()])
        self.depth.extend([_conv(3, 1), nn.Sigmoid()])
        self.mix = nn.Sequential(_conv(4, 4), nn.BatchNorm2d(4), nn.ReLU())
        self.transmission = nn.Sequential(nn.Conv2d(8, 1, 1), nn.Sigmoid())

    def is_trained(self) -> bool:
        return bool(self.mix[1].num_batches_tracked)

    def forward(self, images: Tensor) -> WaterEstimate:
        channels = resize(images, self.size, self.size).split(1, dim=1)
        attenuation = torch.cat([net(channel) for net, channel in zip(self.attenuation, channels, strict=True)], dim=1)
        depth = self.depth(images)
        scaled = torch.cat([depth, depth * attenuation[..., None, None]], dim=1)
        share = self.transmission(torch.cat([self.mix(scaled), scaled], dim=1))
        return WaterEstimate(depth, attenuation, LOWEST_TRANSMISSION + (1 - LOWEST_TRANSMISSION) * share)


def _attenuation_network(width: int, size: int) -> nn.Sequential:
    layers = nn.Sequential()
    for inputs, outputs in pairwise([1, width, 2 * width, width]):
        layers.extend([_conv(inputs, outputs), nn.MaxPool2d(2), nn.ReLU()])
    layers.extend([nn.Flatten(), nn.Linear(width * (size // 8) ** 2, 4 * width), nn.ReLU(), nn.Linear(4 * width, 1)])
    return layers


def _conv(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
