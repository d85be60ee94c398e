"""Padding that keeps a map's layout, and whose gradient is quick and deterministic on every device.

PyTorch's gradient of a reflection is slow on a CPU's channels-last maps, and refused by CUDA in a deterministic run.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


def layout_of(maps: Tensor) -> torch.memory_format:
    """Also of a part of a map, which is contiguous in neither layout."""
    return torch.channels_last if maps.stride(1) == 1 and not maps.is_contiguous() else torch.contiguous_format


def pad(features: Tensor, margins: Sequence[int], mode: str) -> Tensor:
    """`margins` are left, right, top and bottom; `mode` is a convolution's `padding_mode`."""
    if mode == "reflect":
        return _Reflection.apply(features, *margins)
    return functional.pad(features, margins, "constant" if mode == "zeros" else mode)


class _Reflection(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, features: Tensor, left: int, right: int, top: int, bottom: int) -> Tensor:
        context.sides = (3, left, right), (2, top, bottom)
        count, channels, height, width = features.shape
        shape = count, channels, top + height + bottom, left + width + right
        padded = torch.empty(shape, dtype=features.dtype, device=features.device, memory_format=layout_of(features))
        padded[..., top : top + height, left : left + width] = features
        for margin, source, axis in _mirrors(padded, context.sides):
            margin.copy_(source.flip(axis))
        return padded

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        folded = gradient.clone()
        for margin, source, axis in _mirrors(folded, context.sides):
            source += margin.flip(axis)
        for axis, before, after in context.sides:
            folded = folded.narrow(axis, before, folded.shape[axis] - before - after)
        return folded, None, None, None, None


def _mirrors(padded: Tensor, sides: Sequence[tuple[int, int, int]]) -> list[tuple[Tensor, Tensor, int]]:
    """Each margin, the strip that it reflects, and their axis."""
    return [
        (padded.narrow(axis, margin, size), padded.narrow(axis, source, size), axis)
        for axis, before, after in sides
        for margin, source, size in ((0, before + 1, before), (-after, -2 * after - 1, after))
        if size
    ]
