"""U-shape Transformer (Peng, Zhu and Bian, IEEE TIP 2023)."""

import torch
from timm.models.vision_transformer import Block
from torch import Tensor, nn
from torch.nn import functional

from uie_lightning.networks.baselines.channel_transformer import ChannelTransformer
from uie_lightning.networks.baselines.equalised import EqualisedConv, PixelNorm, image_inlet
from uie_lightning.networks.contract import ImageNetwork, resize


class UShapeTransformer(ImageNetwork):
    """A U-Net with a spatial transformer at the bottleneck (SGFMT) and a channel transformer on the skips (CMSFFT).

    Its position tables fix the size it works at, so other sizes are resized to `image_size` (a multiple of 32) and
    back. The released program's two unused layers are not built, and `SideOutputs` holds the heads that only
    training reads.

    The first layer normalises each pixel, which discards its brightness, and that takes long to relearn. For short
    runs, `skip` adds the input to a zero-initialised output.
    """

    def __init__(self, *, width: int = 32, image_size: int = 256, depth: int = 4, skip: bool = False) -> None:
        super().__init__(fixed_size=image_size)
        self.skip = skip
        self.image_size = image_size
        widths = [width, 2 * width, 4 * width, 8 * width]
        self.stem = nn.Sequential(_Block(3, width // 2), _Block(width // 2, width))
        self.inlets = nn.ModuleList(image_inlet(3, inputs) for inputs in widths[:-1])
        self.encoder = nn.ModuleList(
            nn.Sequential(_Block(inputs, inputs), _Block(inputs, 2 * inputs)) for inputs in widths[:-1]
        )
        self.sgfmt = _SpatialTransformer(widths[-1], image_size // 16, depth)
        self.cmsfft = ChannelTransformer(widths=widths, image_size=image_size, depth=depth)
        self.decoder = nn.ModuleList(_DecoderLevel(min(2 * outputs, widths[-1]), outputs) for outputs in widths[::-1])
        self.head = EqualisedConv(width, 3, 1)
        if skip:
            nn.init.zeros_(self.head.weight)

    def enhance(self, images: Tensor) -> Tensor:
        return self.read_out(self.decode(images)[0], images)

    def read_out(self, features: Tensor, images: Tensor) -> Tensor:
        return self.head(features) + images if self.skip else self.head(features)

    def decode(self, images: Tensor) -> list[Tensor]:
        """The decoder's four feature maps, finest first."""
        skips = [self.stem(images)]
        for inlet, level in zip(self.inlets, self.encoder, strict=True):
            images = functional.max_pool2d(images, 2)
            skips.append(level(functional.max_pool2d(skips[-1], 2) + inlet(images)))
        maps = [self.sgfmt(functional.max_pool2d(skips[-1], 2))]
        for level, skip in zip(self.decoder, reversed(self.cmsfft(skips)), strict=True):
            maps.insert(0, level(maps[0], skip))
        return maps[:-1]


class SideOutputs(nn.Module):
    """Reads a picture from each of the decoder's three coarser maps, for the multi-scale losses and critic."""

    def __init__(self, *, width: int = 32) -> None:
        super().__init__()
        self.heads = nn.ModuleList(EqualisedConv(factor * width, 3, 1) for factor in (2, 4, 8))

    def forward(self, network: UShapeTransformer, images: Tensor) -> list[Tensor]:
        images = resize(images, network.image_size, network.image_size)
        finest, *coarser = network.decode(images)
        sides = (head(features) for head, features in zip(self.heads, coarser, strict=True))
        return [network.read_out(finest, images), *sides]


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.project = _normalised_conv(inputs, outputs, 1)
        self.residual = nn.Sequential(_normalised_conv(outputs, outputs, 3), _normalised_conv(outputs, outputs, 3))

    def forward(self, features: Tensor) -> Tensor:
        features = self.project(features)
        return features + self.residual(features)


def _normalised_conv(inputs: int, outputs: int, kernel: int) -> nn.Sequential:
    return nn.Sequential(PixelNorm(), nn.LeakyReLU(0.2), EqualisedConv(inputs, outputs, kernel, padding=kernel // 2))


class _SpatialTransformer(nn.Module):
    def __init__(self, width: int, side: int, depth: int) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.BatchNorm2d(width), nn.ReLU(), nn.Conv2d(width, 2 * width, 3, padding=1))
        self.position = nn.Parameter(torch.zeros(side**2, 2 * width))
        blocks = (Block(2 * width, num_heads=8, mlp_ratio=0.5) for _ in range(depth))
        self.layers = nn.Sequential(*blocks, nn.LayerNorm(2 * width))
        self.out = _Block(2 * width, width)

    def forward(self, features: Tensor) -> Tensor:
        tokens = self.layers(self.embed(features).flatten(2).mT + self.position)
        return features + self.out(tokens.mT.unflatten(2, features.shape[2:]))


class _DecoderLevel(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.up = nn.Sequential(nn.Upsample(scale_factor=2, mode="bilinear"), _Block(inputs, width))
        self.skip_gate = nn.Linear(width, width)
        self.decoder_gate = nn.Linear(width, width)
        self.merge = nn.Sequential(_Block(2 * width, width), _Block(width, width))

    def forward(self, features: Tensor, skip: Tensor) -> Tensor:
        features = self.up(features)
        gate = ((self.skip_gate(skip.mean((2, 3))) + self.decoder_gate(features.mean((2, 3)))) / 2).sigmoid()
        return self.merge(torch.cat([(skip * gate[..., None, None]).relu(), features], dim=1))
