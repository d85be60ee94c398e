"""ToneField's idea with more freedom, for benchmarks: a field that follows edges, and a stage for detail and noise.

A U-Net reads the thumbnail. It predicts one colour map for the whole picture, and a 32×32 field of colour matrices,
which treat the two sides of an edge differently because their colours differ. Two convolutions, steered by the same
field, then sharpen or denoise.
"""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from uie_lightning.networks.contract import ImageNetwork
from uie_lightning.networks.tonefield.thumbnails import STATISTICS, THUMBNAIL, ends, shrink, statistics

# The colour map may bend at these distances from a channel's mean, in standard deviations.
_BENDS = (-1.0, 0.0, 1.0)
_TERMS = 3 * (1 + len(_BENDS)) + 1
_STEERING = 8


class Plan(NamedTuple):
    """What the thumbnail decides."""

    mean: Tensor
    spread: Tensor
    tone: Tensor
    """N×3×terms: the weights of each standardised channel, of its bends and of a constant."""
    maps: Tensor
    """N×12×32×32: a 3×4 colour map for each cell, whose result is added."""
    steering: Tensor
    """What the detail stage is told about each cell."""


class ToneFieldDetail(ImageNetwork):
    def __init__(self, *, width: int = 16, hidden: int = 160, detail: int = 16, dropout: float = 0.1) -> None:
        super().__init__(multiple=2)
        widths = (width, 2 * width, 4 * width, 4 * width)
        self.stem = nn.Conv2d(6, width, 2, 2)
        self.down = nn.ModuleList(
            nn.Sequential(nn.Conv2d(fine, coarse, 2, 2), _Block(coarse)) for fine, coarse in pairwise(widths)
        )
        self.first = _Block(width)
        self.summary = nn.Sequential(
            nn.Linear(STATISTICS + sum(widths[1:]), hidden),
            nn.SiLU(),
            nn.Dropout(dropout),
            nn.Linear(hidden, hidden),
            nn.SiLU(),
        )
        self.up = nn.ModuleList(_Rise(widths[level + 1], widths[level], hidden) for level in (2, 1, 0))
        self.tone_head = nn.Linear(hidden, 3 * _TERMS)
        self.field_head = nn.Conv2d(width, 12 + _STEERING, 1)
        self.detail = nn.Conv2d(12, 2 * detail, 3, padding=1, padding_mode="replicate")
        self.steer = nn.Conv2d(_STEERING, detail, 1)
        self.detail_head = nn.Conv2d(detail, 12, 3, padding=1)
        for weight in self.head_parameters():
            nn.init.normal_(weight, std=1e-3)

    def head_parameters(self) -> list[nn.Parameter]:
        return [weight for head in (self.tone_head, self.field_head, self.detail_head) for weight in head.parameters()]

    def enhance(self, images: Tensor) -> Tensor:
        plan = self.plan(shrink(images))
        return self.refine(self.colour(images, plan), plan)

    def plan(self, thumbnail: Tensor) -> Plan:
        mean = thumbnail.mean((2, 3), keepdim=True)
        spread = ((thumbnail - mean).square().mean((2, 3), keepdim=True) + 0.05**2).sqrt()
        both = torch.cat([4 * (thumbnail - 0.45), (thumbnail - mean) / spread], dim=1)
        levels = [self.first(self.stem(both.contiguous(memory_format=torch.channels_last)))]
        for stage in self.down:
            levels.append(stage(levels[-1]))
        pooled = [level.mean((2, 3)) for level in levels[1:]]
        summary = self.summary(torch.cat([statistics(thumbnail, *ends(thumbnail.flatten(2))), *pooled], dim=1))
        features = levels.pop()
        for stage in self.up:
            features = stage(features, levels.pop(), summary)

        tone = self.tone_head(summary).reshape(-1, 3, _TERMS) / 40
        matrix, lift, steering = self.field_head(features).contiguous().split([9, 3, _STEERING], dim=1)
        # Each matrix turns about the colour of its cell, so contrast and colour are learnt apart.
        cells = _toned(functional.avg_pool2d(thumbnail, THUMBNAIL // features.shape[2]), mean, spread, tone)
        matrix = matrix.unflatten(1, (3, 3)) / 8
        offset = lift / 16 - (matrix * cells[:, None]).sum(2)
        return Plan(mean, spread, tone, torch.cat([matrix, offset[:, :, None]], dim=2).flatten(1, 2), steering)

    @staticmethod
    def colour(images: Tensor, plan: Plan) -> Tensor:
        """The steps that read no neighbouring pixel."""
        toned = _toned(images, plan.mean, plan.spread, plan.tone)
        *columns, offset = _enlarged(plan.maps, images).unflatten(1, (3, 4)).unbind(2)
        coloured = toned + offset
        for column, channel in zip(columns, toned.split(1, dim=1), strict=True):
            coloured = coloured + column * channel
        return coloured

    def refine(self, coloured: Tensor, plan: Plan) -> Tensor:
        """Works on blocks of 2×2 pixels, and on their differences from their surroundings."""
        blocks = functional.pixel_unshuffle(coloured, 2)
        means = functional.avg_pool2d(coloured, 2)
        surroundings = functional.avg_pool2d(means, 3, stride=1, padding=1, count_include_pad=False)
        fine = (blocks.unflatten(1, (3, 4)) - surroundings[:, :, None]).flatten(1, 2)
        values, gates = self.detail(16 * fine.contiguous(memory_format=torch.channels_last)).chunk(2, dim=1)
        steering = self.steer(_enlarged(plan.steering, blocks).contiguous(memory_format=torch.channels_last))
        change = self.detail_head(values * torch.sigmoid(gates + 2 * steering))
        return coloured + functional.pixel_shuffle(change.contiguous(), 2) / 64


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.spatial = nn.Conv2d(width, width, 3, padding=1)
        self.mix = nn.Conv2d(width, width, 1)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.mix(functional.silu(self.spatial(features)))


class _Rise(nn.Module):
    """One level of the decoder, modulated by the summary of the whole picture."""

    def __init__(self, coarse: int, fine: int, hidden: int) -> None:
        super().__init__()
        self.narrow = nn.Conv2d(coarse, fine, 1)
        self.modulation = nn.Linear(hidden, 2 * fine)
        self.block = _Block(fine)

    def forward(self, coarse: Tensor, fine: Tensor, summary: Tensor) -> Tensor:
        scale, shift = self.modulation(summary)[..., None, None].chunk(2, dim=1)
        return self.block(fine * (1 + scale) + shift + _enlarged(self.narrow(coarse), fine))


def _enlarged(field: Tensor, like: Tensor) -> Tensor:
    return functional.interpolate(field, size=like.shape[-2:], mode="bilinear")


def _toned(images: Tensor, mean: Tensor, spread: Tensor, tone: Tensor) -> Tensor:
    standard = ((images - mean) / spread).flatten(2)
    terms = torch.cat([standard, *((standard - bend).abs() - 1 for bend in _BENDS)], dim=1)
    # Training starts halfway to a picture whose channels all have the same mean and spread.
    change = 0.225 + 0.1 * standard + tone[..., :-1] @ terms + 2 * tone[..., -1:]
    return images / 2 + change.reshape(images.shape)
