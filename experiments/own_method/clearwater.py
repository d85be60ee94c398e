"""A method from outside the package: a network with two outputs, and a loss that needs the second and the input."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from uie_lightning.networks.contract import ImageNetwork


class ClearWater(ImageNetwork):
    """Corrects a picture, and estimates how much of each pixel's light came through the water."""

    def __init__(self, *, width: int = 16) -> None:
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(6, width, 1),
            nn.GELU(),
            nn.Conv2d(width, width, 3, padding=1, padding_mode="replicate"),
            nn.GELU(),
        )
        self.correction = nn.Conv2d(width, 3, 1)
        self.transmission = nn.Conv2d(width, 3, 1)

    def enhance(self, images: Tensor) -> dict[str, Tensor]:
        water = images.mean((2, 3), keepdim=True)
        features = self.features(4 * torch.cat([images - water, water.expand_as(images) - 0.5], dim=1))
        return {"output": images + self.correction(features), "transmission": self.transmission(features).sigmoid()}


class FormationLoss(nn.Module):
    """Putting the estimated water back in front of the output should give the input."""

    def forward(self, output: Tensor, target: Tensor, *, input: Tensor, transmission: Tensor) -> Tensor:
        water = input.mean((2, 3), keepdim=True)
        return functional.l1_loss(output * transmission + water * (1 - transmission), input)
