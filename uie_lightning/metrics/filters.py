"""Separable filters as sums of shifted views. In float64, conv2d is slower and copies the image once per tap."""

import math
from collections.abc import Sequence

from torch import Tensor


def gaussian(size: int, sigma: float) -> list[float]:
    weights = [math.exp(-((tap - size // 2) ** 2) / (2 * sigma**2)) for tap in range(size)]
    return [weight / sum(weights) for weight in weights]


def filter_whole_windows(planes: Tensor, weights: Sequence[float], *, stride: int = 1) -> Tensor:
    """Filter the last two axes without padding."""
    for axis in (-2, -1):
        taps = planes.unfold(axis, len(weights), stride).unbind(-1)
        planes = taps[0] * weights[0]
        for tap, weight in zip(taps[1:], weights[1:], strict=True):
            planes.add_(tap, alpha=weight)
    return planes
