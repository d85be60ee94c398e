"""PCAFA-Net's strip attention on channels-last maps, with its gains folded into its filters.

As the paper writes it, the module passes over its map some forty times, and each pass waits for memory.
"""

from typing import cast

import torch
from torch import Tensor
from torch.nn import functional

from uie_lightning.networks.pcafa.fssam import FGAU, FSSAM, SCAU
from uie_lightning.speed.padding import pad

# Of the longest strip. Shorter ones are extended with zeros.
_REACH = 5


class FastFSSAM(FSSAM):
    def forward(self, features: Tensor) -> Tensor:
        if torch.compiler.is_compiling():
            return super().forward(features)
        features = features.contiguous(memory_format=torch.channels_last)
        mixed = self.mix(self._frequency(features))
        # A whole batch is quicker, but its predicted taps round by its size, which must not move a test score.
        together = torch.is_grad_enabled() or len(mixed) == 1
        spatial = self._spatial(mixed) if together else torch.cat([self._spatial(image) for image in mixed.split(1)])
        attended = self.attention(spatial)
        return features + attended if self.shortcut else attended

    def _frequency(self, features: Tensor) -> Tensor:
        *strips, whole = units = cast(list[FGAU], list(self.frequency_units))
        padded = pad(features, [_REACH] * 4, "reflect")
        first, second = (
            _down(_across(padded, _taps(unit, 0)), _taps(unit, 1) * unit.output_gain[..., 0]) for unit in strips
        )
        # The unit of whole rows and columns adds only their means, which are small.
        (row_low, row_rest), (column_low, column_rest) = _gains(whole, 0), _gains(whole, 1)
        pixels = features.permute(0, 2, 3, 1)
        rows, columns = ((pixels.sum(axis, keepdim=True) / pixels.shape[axis]).permute(0, 3, 1, 2) for axis in (2, 1))
        columns = row_rest * columns + row_low * rows.mean(2, keepdim=True)
        direct = sum((unit.input_gain for unit in units), whole.output_gain * row_rest * column_rest)
        rows, columns = whole.output_gain * column_rest * row_low * rows, whole.output_gain * column_low * columns
        total = _add_scaled(first.add_(second), features, direct)
        return total.add_(_like(total, rows)).add_(_like(total, columns))

    def _spatial(self, features: Tensor) -> Tensor:
        units = cast(list[SCAU], list(self.spatial_units))
        batch, channels, height, width = features.shape

        def taps(maps: Tensor, axis: int) -> Tensor:
            means = maps.sum((2, 3)).view(batch, channels) / (height * width)
            halves = zip(units, means.chunk(2, dim=1), strict=True)
            chosen = [_extended(unit.tap_predictors[axis](half).sigmoid()) for unit, half in halves]
            return torch.stack(chosen, dim=1).flatten(0, 1).repeat_interleave(channels // 2, dim=0)

        # Each image has its own taps, so the batch goes as the channels of one image.
        folded = features.permute(2, 3, 0, 1).reshape(1, height, width, -1).permute(0, 3, 1, 2)
        across = _across(pad(folded, [_REACH] * 4, "reflect"), taps(folded, 0))
        output_gain = torch.cat([unit.output_gain for unit in units])[..., 0].repeat(batch, 1)
        input_gain = torch.cat([unit.input_gain for unit in units]).repeat(batch, 1, 1)
        output = _add_scaled(_down(across, taps(across[:, :, _REACH:-_REACH], 1) * output_gain), folded, input_gain)
        # Reshaped in the order of memory, so that the gradient comes back in this layout too.
        pixels = output.permute(0, 2, 3, 1).reshape(height, width, batch, channels)
        return pixels.permute(2, 0, 1, 3).contiguous().permute(0, 3, 1, 2)


def _add_scaled(total: Tensor, features: Tensor, gain: Tensor) -> Tensor:
    return total.addcmul_(_like(total, features), _like(total, gain[None]))


def _like(total: Tensor, operand: Tensor) -> Tensor:
    """Under mixed precision, one float32 operand would have the whole map converted, and be met in another layout."""
    return operand.to(total.dtype, memory_format=torch.channels_last)


def _gains(unit: FGAU, axis: int) -> tuple[Tensor, Tensor]:
    """Of a strip's mean, and of the pixel itself."""
    rest = 1 + unit.high_gains[axis]
    return unit.low_gains[axis] - rest, rest


def _taps(unit: FGAU, axis: int) -> Tensor:
    assert unit.length is not None
    low, rest = (gain[..., 0] for gain in _gains(unit, axis))
    return _extended((low / unit.length).expand(-1, unit.length)) + _extended(rest)


def _extended(taps: Tensor) -> Tensor:
    return functional.pad(taps, [_REACH - taps.shape[1] // 2] * 2)


def _down(padded: Tensor, taps: Tensor) -> Tensor:
    return functional.conv2d(padded, taps[:, None, :, None], groups=len(taps))


def _across(padded: Tensor, taps: Tensor) -> Tensor:
    """Each row goes as an image of one column: the gradient of a wide depthwise kernel is 15 times slower."""
    rows = padded.permute(0, 2, 3, 1).flatten(0, 1)[:, :, None].permute(0, 3, 1, 2)
    return _down(rows, taps).permute(0, 2, 3, 1).squeeze(2).unflatten(0, (len(padded), -1)).permute(0, 3, 1, 2)
