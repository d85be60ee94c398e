"""The natural scene statistics that NIQE and BRISQUE share, as the LIVE releases compute them."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.linalg import vector_norm
from torch.nn.functional import pad

from uie_lightning.metrics.filters import filter_whole_windows, gaussian

_WINDOW = gaussian(7, 7 / 6)
_BICUBIC_HALVING = [tap / 256 for tap in (-3, -9, 29, 111, 111, 29, -9, -3)]

_SHAPES = torch.arange(200, 10001, dtype=torch.float64) / 1000
_LOG_GAMMA_1, _LOG_GAMMA_2, _LOG_GAMMA_3 = (torch.lgamma(order / _SHAPES) for order in (1, 2, 3))
_MOMENT_RATIOS = (2 * _LOG_GAMMA_2 - _LOG_GAMMA_1 - _LOG_GAMMA_3).exp()
_SHAPE_TABLE = torch.stack([_SHAPES, ((_LOG_GAMMA_1 - _LOG_GAMMA_3) / 2).exp(), _MOMENT_RATIOS.sqrt()])


class AsymmetricFit(NamedTuple):
    """An asymmetric generalised Gaussian. A sample without values on both sides of zero gives NaN."""

    shape: Tensor
    mean: Tensor
    left_deviation: Tensor
    right_deviation: Tensor
    scale_per_deviation: Tensor


def grey(images: Tensor) -> Tensor:
    red, green, blue = images.unbind(1)
    luma = red.double().mul_(0.298936021293775)
    return luma.add_(green, alpha=0.587043074451121).add_(blue, alpha=0.114020904255103).round_()


def normalise(luma: Tensor, *, padding: str) -> Tensor:
    """Subtract the local mean and divide by the local deviation."""
    padded = pad(luma, (3, 3, 3, 3), mode=padding)
    mean = filter_whole_windows(padded, _WINDOW)
    deviation = filter_whole_windows(padded.square_(), _WINDOW).addcmul_(mean, mean, value=-1).abs_().sqrt_()
    return torch.sub(luma, mean, out=mean).div_(deviation.add_(1))


def halve(luma: Tensor) -> Tensor:
    """MATLAB's antialiased bicubic `imresize` by one half."""
    for axis in (-2, -1):
        before, after = luma.narrow(axis, 0, 3), luma.narrow(axis, -4, 4)
        luma = torch.cat([before.flip(axis), luma, after.flip(axis)], dim=axis)
    return filter_whole_windows(luma, _BICUBIC_HALVING, stride=2)


def fit_symmetric(planes: Tensor) -> tuple[Tensor, Tensor]:
    """The shape and variance of a generalised Gaussian, for each plane."""
    variance = planes.square().mean((-2, -1))
    ratio = variance / planes.abs().mean((-2, -1)).square()
    nearest = _nearest(-1 / _MOMENT_RATIOS, -ratio)
    return _SHAPES.to(planes.device)[nearest], variance


def fit_asymmetric(planes: Tensor) -> AsymmetricFit:
    return _fit(_side_moments(planes.clone())[..., None], planes)


def fit_neighbour_products(planes: Tensor, shifts: Sequence[tuple[int, int]]) -> AsymmetricFit:
    """One fit for each plane and shift, with the shifts along the last axis."""
    moments = [_side_moments(planes.roll(shift, (-2, -1)).mul_(planes)) for shift in shifts]
    return _fit(torch.stack(moments, dim=-1), planes)


def _side_moments(planes: Tensor) -> Tensor:
    """2 x 3 x ...: the norm, absolute sum and count of the negative and of the positive values. Overwrites `planes`."""
    values = planes.flatten(-2)
    sides = (values.clamp_max(0), values.clamp_min_(0))
    moments = [torch.stack([vector_norm(side, dim=-1), side.sum(-1), side.sign_().sum(-1)]) for side in sides]
    return torch.stack(moments).abs_()


def _fit(moments: Tensor, planes: Tensor) -> AsymmetricFit:
    norms, sums, counts = moments.unbind(1)
    left, right = norms / counts.sqrt()
    skew = left / right
    ratio = sums.sum(0).square() / norms.square().sum(0) / (planes.shape[-2] * planes.shape[-1])
    target = ratio * (skew**3 + 1) * (skew + 1) / (skew**2 + 1) ** 2
    shape, scale, mean_per_deviation = _SHAPE_TABLE.to(planes.device)[:, _nearest(_MOMENT_RATIOS, target)]
    return AsymmetricFit(shape, (right - left) * mean_per_deviation, left, right, scale)


def _nearest(ascending: Tensor, targets: Tensor) -> Tensor:
    # For NaN, MATLAB's `min` picks the first entry, and NIQE averages that shape in.
    midpoints = (ascending[1:] + ascending[:-1]).to(targets.device) / 2
    return torch.bucketize(targets.nan_to_num(-torch.inf).contiguous(), midpoints)
