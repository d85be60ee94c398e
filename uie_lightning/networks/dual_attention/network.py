"""The dual-attention fusion transformer: Hu et al., PeerJ Computer Science, cs-1783.

docs/papers.md lists the choices that the paper leaves open.
"""

from typing import cast

import torch
from timm.layers import LayerNorm2d
from torch import Tensor, nn

from uie_lightning.networks.contract import ImageNetwork
from uie_lightning.networks.dual_attention.fusion_attention import FusionAttentionBlock, SwinPair
from uie_lightning.networks.dual_attention.initialisation import mirror
from uie_lightning.networks.initialisation import start_as


def _merge_patches(channels: int) -> nn.Sequential:
    return nn.Sequential(
        nn.PixelUnshuffle(2), LayerNorm2d(4 * channels), nn.Conv2d(4 * channels, 2 * channels, 1, bias=False)
    )


def _join(channels: int) -> nn.Conv2d:
    """Merges the rising map with the encoder's, and starts by taking the encoder's."""
    join = nn.Conv2d(2 * channels, channels, 1)
    start_as(join, torch.eye(2 * channels)[channels:])
    return join


class Upsample(nn.Module):
    """Doubles the size by pixel shuffle and by interpolation, and mixes the two, which avoids a checkerboard."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.shuffled = nn.Sequential(nn.Conv2d(in_channels, 4 * out_channels, 1), nn.PReLU(init=1), nn.PixelShuffle(2))
        self.interpolated = nn.Sequential(
            nn.Conv2d(in_channels, out_channels, 1), nn.PReLU(), nn.Upsample(scale_factor=2, mode="bilinear")
        )
        self.mix = nn.Conv2d(2 * out_channels, out_channels, 1, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        return self.mix(torch.cat([self.shuffled(features), self.interpolated(features)], dim=1))


class DualAttentionNet(ImageNetwork):
    """`depth` counts the blocks of each stage. With `skip`, a correction that starts at zero is added to the input."""

    def __init__(
        self,
        *,
        width: int = 32,
        stages: int = 3,
        depth: int = 2,
        heads: int = 8,
        window: int = 8,
        mlp_ratio: float = 4.0,
        drop_path: float = 0.1,
        cab: bool = True,
        lab: bool = True,
        affb: bool = True,
        skip: bool = False,
    ) -> None:
        # timm pads a map after shifting it, which lets opposite borders attend to each other; whole windows avoid it.
        super().__init__(multiple=window * 2 ** (stages + 1))
        if width % heads:
            raise ValueError(f"width ({width}) must be a multiple of heads ({heads})")

        def blocks(level: int) -> nn.Sequential:
            channels, rate = width * 2**level, drop_path * level / max(stages, 1)
            pairs = (
                SwinPair(channels, heads=heads, window=window, mlp_ratio=mlp_ratio, drop_path=rate)
                for _ in range(depth)
            )
            return nn.Sequential(*(FusionAttentionBlock(channels, pair, cab=cab, lab=lab, affb=affb) for pair in pairs))

        levels, rising = range(stages), range(stages - 1, -1, -1)
        self.skip = skip
        embedding, last_upsample = nn.Conv2d(width, width, 2, stride=2), Upsample(width, width)
        self.stem = nn.Conv2d(3, width, 3, padding=1)
        self.embed = nn.Sequential(embedding, LayerNorm2d(width))
        self.encoders = nn.ModuleList(blocks(level) for level in levels)
        self.downsamples = nn.ModuleList(_merge_patches(width * 2**level) for level in levels)
        self.bottleneck = nn.Sequential(blocks(stages), LayerNorm2d(width * 2**stages))
        self.upsamples = nn.ModuleList(Upsample(width * 2 ** (level + 1), width * 2**level) for level in rising)
        self.decoders = nn.ModuleList(nn.Sequential(_join(width * 2**level), blocks(level)) for level in rising)
        self.reconstruct = nn.Sequential(LayerNorm2d(width), last_upsample)
        self.head = nn.Conv2d(width, 3, 3, padding=1, bias=False)
        for module in self.modules():
            if isinstance(module, nn.Linear):
                nn.init.trunc_normal_(module.weight, std=0.02)
                if module.bias is not None:
                    nn.init.zeros_(module.bias)
        shuffle = cast(nn.Conv2d, last_upsample.shuffled[0])
        mirror(stem=self.stem, embed=embedding, shuffle=shuffle, mix=last_upsample.mix, head=self.head)
        if skip:
            nn.init.zeros_(self.head.weight)

    def enhance(self, images: Tensor) -> Tensor:
        # In channels-last memory the Swin blocks and layer norms see their own layout without a copy.
        features = self.embed(self.stem(images.contiguous(memory_format=torch.channels_last)))
        encoded = []
        for encoder, downsample in zip(self.encoders, self.downsamples, strict=True):
            encoded.append(encoder(features))
            features = downsample(encoded[-1])
        features = self.bottleneck(features)
        for upsample, decoder in zip(self.upsamples, self.decoders, strict=True):
            features = decoder(torch.cat([upsample(features), encoded.pop()], dim=1))
        output = self.head(self.reconstruct(features))
        return images + output if self.skip else output
