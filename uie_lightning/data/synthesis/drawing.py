"""Random shapes and colours for small pictures. Numbers are N×1×1×1, colours N×3×1×1, masks N×1×side×side."""

import math

import torch
from torch import Tensor
from torch.nn import functional

SIDE = 64
ROWS = torch.linspace(0, 1, SIDE).view(1, 1, -1, 1)
COLUMNS = ROWS.mT

Range = tuple[float, float]


def uniform(count: int, low: float, high: float) -> Tensor:
    return torch.empty(count, 1, 1, 1).uniform_(low, high)


def log_uniform(count: int, low: float, high: float) -> Tensor:
    return uniform(count, math.log(low), math.log(high)).exp()


def chance(count: int, share: float) -> Tensor:
    """1 for about `share` of the pictures, and 0 for the others."""
    return (uniform(count, 0, 1) < share).float()


def colour(count: int, hue: Range, saturation: Range, value: Range) -> Tensor:
    """From HSV, with hue in turns."""
    sector = (torch.tensor([5, 3, 1]).view(1, 3, 1, 1) + 6 * uniform(count, *hue)) % 6
    return uniform(count, *value) * (1 - uniform(count, *saturation) * sector.minimum(4 - sector).clamp(0, 1))


def noise(count: int, *scales: tuple[int, int]) -> Tensor:
    """Of about unit spread. Each scale gives its rows and columns of cells, and is weaker than the one before."""
    layers = (functional.interpolate(torch.randn(count, 1, *cells), SIDE, mode="bilinear") for cells in scales)
    return torch.stack([layer * 0.65**order for order, layer in enumerate(layers)]).sum(0)


def edge(level: Tensor, sharpness: float = 8) -> Tensor:
    """The mask of where `level` is positive."""
    return (0.5 + sharpness * level).clamp(0, 1)


def reach(count: int, radius: Range) -> Tensor:
    """The distance from the centre of a random ellipse, in its radii."""
    size, shape = log_uniform(count, *radius), log_uniform(count, 0.7, 1.4)
    down, across = ROWS - uniform(count, 0.15, 0.85), COLUMNS - uniform(count, 0.15, 0.85)
    return ((down * shape).square() + (across / shape).square()).sqrt() / size


def brightness(images: Tensor) -> Tensor:
    return images.mean(1, keepdim=True)


def blurred(images: Tensor, cells: int) -> Tensor:
    return functional.interpolate(functional.adaptive_avg_pool2d(images, cells), images.shape[2:], mode="bilinear")
