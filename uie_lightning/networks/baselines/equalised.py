"""Progressive-GAN layers, which the U-shape Transformer and its critic are built from."""

import math

from torch import Tensor, nn


class EqualisedConv(nn.Conv2d):
    """Keeps unit-variance weights and scales them when called, so that Adam moves every layer at the same pace."""

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight)
        if self.bias is not None:
            nn.init.zeros_(self.bias)

    def forward(self, features: Tensor) -> Tensor:
        gain = math.sqrt(2 / math.prod(self.weight.shape[1:]))
        return self._conv_forward(features, self.weight * gain, self.bias)


class PixelNorm(nn.Module):
    def forward(self, features: Tensor) -> Tensor:
        # The constant would round to zero in half precision.
        return features * (features.float().square().mean(1, keepdim=True) + 1e-8).rsqrt()


def image_inlet(channels: int, width: int) -> nn.Sequential:
    return nn.Sequential(EqualisedConv(channels, width, 1), nn.LeakyReLU(0.2), PixelNorm())
