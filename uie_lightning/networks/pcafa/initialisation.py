"""PCAFA-Net's first weights, which the paper leaves open.

The picture has no way round the trunk. From random weights the trunk scrambles it, and most of a short run goes into
unscrambling. Here each rising layer starts as the transpose of its falling one, so the picture roughly comes through.
"""

import torch
from torch import Tensor, nn

_SPREAD = 0.02


@torch.no_grad()
def mirror(erfl: Tensor, falling: list[Tensor], rising: list[Tensor], pusl: Tensor) -> None:
    """The arguments are the weights of the convolutions, from the outermost inwards."""
    width, inputs = erfl.shape[:2]
    _fill_centre(erfl, _with_negatives(_orthogonal(width // 2, inputs, 1), 0))
    for down, up in zip(falling, rising, strict=True):
        halves = _orthogonal(down.shape[0] // 2, down.shape[1] // 2, 2)
        _fill_centre(down, _with_negatives(_with_negatives(halves, 0), 1))
        up.copy_(down)
    # Each colour space of ACRAM gives its own red, green and blue.
    colours = erfl.unflatten(1, (-1, 3)).sum(1).transpose(0, 1)
    pusl.copy_(1.5 * colours / (colours.square().sum((1, 2, 3), keepdim=True) * width).sqrt())


def _orthogonal(outputs: int, inputs: int, side: int) -> Tensor:
    return nn.init.orthogonal_(torch.empty(outputs, inputs, side, side))


def _with_negatives(kernels: Tensor, axis: int) -> Tensor:
    """relu(x) − relu(−x) is x, so a channel and its negative pass a ReLU together without loss."""
    return torch.cat([kernels, -kernels], axis)


def _fill_centre(weight: Tensor, centre: Tensor) -> None:
    """As large overall as the usual random weights, since a norm follows and only the step's share of them counts."""
    margin = (weight.shape[2] - centre.shape[2]) // 2
    weight.copy_(nn.functional.pad(centre, (margin,) * 4) * _SPREAD * weight.numel() ** 0.5 / centre.norm())
