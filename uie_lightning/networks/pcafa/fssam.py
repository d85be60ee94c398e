"""PCAFA-Net's frequency–spatial strip attention module (Cheng et al., section 3.4)."""

import torch
from timm.layers import SEModule
from torch import Tensor, nn
from torch.nn import functional

from uie_lightning.networks.initialisation import start_as

VERTICAL, HORIZONTAL = 2, 3


def strip_filter(features: Tensor, taps: Tensor, axis: int) -> Tensor:
    """Correlate each channel along `axis` with its own row of `taps` (C×K, K odd), reflecting at the borders."""
    channels, length = taps.shape
    reach = length // 2
    padding = (reach, reach, 0, 0) if axis == HORIZONTAL else (0, 0, reach, reach)
    kernel = taps.reshape(channels, 1, 1, length) if axis == HORIZONTAL else taps.reshape(channels, 1, length, 1)
    return functional.conv2d(functional.pad(features, padding, mode="reflect"), kernel, groups=channels)


def strip_mean(features: Tensor, length: int | None, axis: int) -> Tensor:
    """The mean of the strip around each pixel; of the whole row or column if `length` is None."""
    if length is None:
        return features.mean(axis, keepdim=True)
    return strip_filter(features, features.new_full((features.shape[1], length), 1 / length), axis)


def _per_channel(channels: int, value: float) -> nn.Parameter:
    return nn.Parameter(torch.full((channels, 1, 1), value))


class FGAU(nn.Module):
    """Frequency-guided attention unit: weighs a strip's mean and the remainder apart. It starts as the identity."""

    def __init__(self, channels: int, *, length: int | None) -> None:
        super().__init__()
        self.length = length
        self.low_gains = nn.ParameterList(_per_channel(channels, 0.0) for _ in range(2))
        self.high_gains = nn.ParameterList(_per_channel(channels, 0.0) for _ in range(2))
        self.input_gain = _per_channel(channels, 1.0)
        self.output_gain = _per_channel(channels, 0.0)

    def forward(self, features: Tensor) -> Tensor:
        filtered = features
        for axis, low_gain, high_gain in zip((HORIZONTAL, VERTICAL), self.low_gains, self.high_gains, strict=True):
            low = strip_mean(filtered, self.length, axis)
            # low_gain·low + (1 + high_gain)·(filtered − low), in fewer passes over the map.
            filtered = torch.addcmul((low_gain - high_gain - 1) * low, 1 + high_gain, filtered)
        return torch.addcmul(self.input_gain * features, self.output_gain, filtered)


class SCAU(nn.Module):
    """Spatial context aggregation unit: strip filters whose taps each image chooses. It starts as the identity."""

    def __init__(self, channels: int, *, length: int) -> None:
        super().__init__()
        self.tap_predictors = nn.ModuleList(nn.Linear(channels, length, bias=False) for _ in range(2))
        self.input_gain = _per_channel(channels, 1.0)
        self.output_gain = _per_channel(channels, 0.0)

    def forward(self, features: Tensor) -> Tensor:
        batch, channels, height, width = features.shape
        # Folding the batch into the channels gives every image its own taps in one convolution.
        filtered = features.reshape(1, batch * channels, height, width)
        for axis, predictor in zip((HORIZONTAL, VERTICAL), self.tap_predictors, strict=True):
            taps = predictor(filtered.mean((2, 3)).view(batch, channels)).sigmoid()
            filtered = strip_filter(filtered, taps[:, None].expand(-1, channels, -1).flatten(0, 1), axis)
        return torch.addcmul(self.input_gain * features, self.output_gain, filtered.reshape(features.shape))


class FSSAM(nn.Module):
    def __init__(self, channels: int, *, shortcut: bool = False) -> None:
        super().__init__()
        self.shortcut = shortcut
        self.frequency_units = nn.ModuleList(FGAU(channels, length=length) for length in (7, 11, None))
        self.mix = nn.Conv2d(channels, channels, 1)
        # The module starts near the identity: three units are summed before this, and the attention halves after it.
        start_as(self.mix, torch.eye(channels) * 2 / 3)
        self.spatial_units = nn.ModuleList(SCAU(channels // 2, length=length) for length in (11, 7))
        self.attention = SEModule(channels, rd_channels=max(channels // 16, 4), bias=False)

    def forward(self, features: Tensor) -> Tensor:
        # Strips are filtered plane by plane, and arithmetic between maps of different layouts is slow.
        features = features.contiguous()
        short, long, whole = (unit(features) for unit in self.frequency_units)
        halves = self.mix(short + long + whole).chunk(2, dim=1)
        spatial = torch.cat([unit(half) for unit, half in zip(self.spatial_units, halves, strict=True)], dim=1)
        attended = self.attention(spatial)
        return features + attended if self.shortcut else attended
