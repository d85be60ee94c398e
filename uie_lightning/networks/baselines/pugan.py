"""PUGAN's generator (Cong et al., IEEE TIP 2023)."""

import torch
from torch import Tensor, nn

from uie_lightning.networks.baselines.pix2pix import down, encode, image_head
from uie_lightning.networks.baselines.water_physics import WaterPhysics
from uie_lightning.networks.contract import ImageNetwork


class PUGAN(ImageNetwork):
    """A U-Net whose skips are masked by the estimated transmission and by what dividing it out changes.

    Unlike the released program, it uses the attenuation it estimates, bounds the transmission, gives each image of a
    batch its own division, and does not build the 80.79 M parameters that are never called.
    """

    def __init__(
        self, *, width: int = 64, dropout: float = 0.5, physics_width: int = 32, physics_size: int = 256
    ) -> None:
        # Instance normalisation needs more than one pixel after five halvings.
        super().__init__(multiple=32, minimum=64)
        self.physics = WaterPhysics(width=physics_width, size=physics_size)
        widest = 8 * width
        self.encoder = _encoder(width, dropout).append(down(widest, widest, nn.InstanceNorm2d, dropout))
        self.restored_encoder = _encoder(width, dropout)
        self.bottleneck_mask = _mask(1, 3, nn.LeakyReLU())
        self.decoder = nn.ModuleList(
            [
                _DecoderLevel(widest, widest, width, dropout),
                *(_DecoderLevel(2 * factor * width, factor * width, width, 0) for factor in (4, 2, 1)),
            ]
        )
        self.head = image_head(width)

    def enhance(self, images: Tensor) -> Tensor:
        transmission = self.physics(images).transmission
        *skips, features = encode(self.encoder, images * 2 - 1)
        restored = encode(self.restored_encoder, images / transmission * 2 - 1)
        *pyramid, coarsest = encode([nn.MaxPool2d(3, stride=2, padding=1)] * 5, transmission)
        features = features * self.bottleneck_mask(coarsest)
        for level in self.decoder:
            features = level(features, skips.pop(), restored.pop(), pyramid.pop())
        return (self.head(features) + 1) / 2


class _DecoderLevel(nn.Module):
    def __init__(self, inputs: int, width: int, mask_width: int, dropout: float) -> None:
        super().__init__()
        self.transmission_mask = _mask(1, 3, nn.LeakyReLU()).append(nn.InstanceNorm2d(1))
        self.difference_mask = _mask(width, mask_width, nn.ReLU()).append(nn.InstanceNorm2d(1))
        self.skip = nn.Sequential(nn.Conv2d(width, width, 3, padding=1), nn.ReLU(), nn.Tanh())
        self.up = nn.Sequential(
            nn.Upsample(scale_factor=2, mode="bilinear"),
            nn.Conv2d(inputs, width, 3, padding=1, bias=False),
            nn.InstanceNorm2d(width),
            nn.ReLU(),
            nn.Dropout(dropout),
        )
        self.units = nn.Sequential(_Unit(2 * width, 2 * width), _Unit(2 * width, width), _Unit(width, width))

    def forward(self, features: Tensor, skip: Tensor, restored: Tensor, transmission: Tensor) -> Tensor:
        mask = torch.maximum(self.transmission_mask(transmission), self.difference_mask(restored - skip)).tanh()
        return self.units(torch.cat([self.up(features), self.skip(skip * mask)], dim=1))


class _Unit(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first, self.second, self.out = (
            nn.Conv2d(inputs, width, 3, padding=1, padding_mode="reflect") for width in (inputs, inputs, outputs)
        )
        self.inner_activation = nn.PReLU()
        self.outer_activation = nn.PReLU()

    def forward(self, features: Tensor) -> Tensor:
        residual = self.second(self.inner_activation(self.first(features)))
        return self.out(features + self.outer_activation(0.1 * residual))


def _encoder(width: int, dropout: float) -> nn.ModuleList:
    return nn.ModuleList(
        [
            down(3, width),
            down(width, 2 * width, nn.InstanceNorm2d),
            down(2 * width, 4 * width, nn.InstanceNorm2d),
            down(4 * width, 8 * width, nn.InstanceNorm2d, dropout),
        ]
    )


def _mask(inputs: int, hidden: int, activation: nn.Module) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, hidden, 3, padding=1), activation, nn.Conv2d(hidden, 1, 3, padding=1), nn.Tanh()
    )
