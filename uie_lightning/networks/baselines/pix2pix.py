"""Blocks of the pix2pix design, from which FUnIE-GAN, UGAN and PUGAN descend."""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor, nn

from uie_lightning.networks.contract import ImageNetwork

Norm = Callable[[int], nn.Module]


def down(inputs: int, outputs: int, norm: Norm = nn.Identity, dropout: float = 0, bias: bool = False) -> nn.Sequential:
    halve = nn.Conv2d(inputs, outputs, 4, stride=2, padding=1, bias=bias)
    return nn.Sequential(halve, norm(outputs), nn.LeakyReLU(0.2), nn.Dropout(dropout))


def up(inputs: int, outputs: int, norm: Norm, dropout: float = 0) -> nn.Sequential:
    double = nn.ConvTranspose2d(inputs, outputs, 4, stride=2, padding=1, bias=False)
    return nn.Sequential(double, norm(outputs), nn.ReLU(), nn.Dropout(dropout))


def even_conv(inputs: int, outputs: int, bias: bool = True) -> nn.Sequential:
    """A 4×4 convolution that keeps the size, which takes one more pixel of padding on the left and top."""
    return nn.Sequential(nn.ZeroPad2d((2, 1, 2, 1)), nn.Conv2d(inputs, outputs, 4, bias=bias))


def image_head(inputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Upsample(scale_factor=2), even_conv(inputs, 3), nn.Tanh())


def encode(layers: Iterable[nn.Module], features: Tensor) -> list[Tensor]:
    """The output of each layer in turn."""
    maps = [features]
    for layer in layers:
        maps.append(layer(maps[-1]))
    return maps[1:]


def initialise(network: nn.Module) -> None:
    """Draw convolution weights from N(0, 0.02²) and clear their biases."""
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
            nn.init.normal_(layer.weight, std=0.02)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)


class UNet(ImageNetwork):
    """An encoder and a decoder one layer shorter, whose every output is joined by the encoder's map of that size."""

    def __init__(self, *, encoder: list[nn.Sequential], decoder: list[nn.Sequential], width: int) -> None:
        super().__init__(multiple=2 ** len(encoder), signed=True)
        self.encoder = nn.ModuleList(encoder)
        self.decoder = nn.ModuleList(decoder)
        self.head = image_head(2 * width)
        initialise(self)

    def enhance(self, images: Tensor) -> Tensor:
        *skips, features = encode(self.encoder, images)
        for layer, skip in zip(self.decoder, reversed(skips), strict=True):
            features = torch.cat([layer(features), skip], dim=1)
        return self.head(features)
