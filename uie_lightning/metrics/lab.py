"""CIELAB from 8-bit sRGB, in float64. kornia converts only under D65, and UCIQE is defined under D50."""

import torch
from torch import Tensor

Matrix = tuple[tuple[float, float, float], ...]

XYZ_D50: Matrix = (
    (0.4360747, 0.3850649, 0.1430804),
    (0.2225045, 0.7168786, 0.0606169),
    (0.0139322, 0.0971045, 0.7141733),
)
XYZ_D65: Matrix = (
    (0.4124564, 0.3575761, 0.1804375),
    (0.2126729, 0.7151522, 0.0721750),
    (0.0193339, 0.1191920, 0.9503041),
)
_LAB_FROM_ROOTS: Matrix = ((0, 116, 0), (500, -500, 0), (0, 200, -200))

_LEVELS = torch.arange(256, dtype=torch.float64) / 255
_LINEAR = torch.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
_KNEE = 216 / 24389


def lab_from_srgb(pixels: Tensor, to_xyz: Matrix) -> Tensor:
    """Convert N x 3 x K uint8 pixels."""
    linear = _LINEAR.to(pixels.device).index_select(0, pixels.int().flatten()).view(pixels.shape)
    matrix = linear.new_tensor(to_xyz)
    xyz = (matrix / matrix.sum(1, keepdim=True)).expand(len(pixels), 3, 3) @ linear
    # A cube root that continues along its tangent below the knee. exp(log / 3) is faster than pow.
    roots = xyz.clamp_min(_KNEE).log_().mul_(1 / 3).exp_()
    roots.add_(xyz.sub_(_KNEE).clamp_max_(0), alpha=24389 / 27 / 116)
    lab = linear.new_tensor(_LAB_FROM_ROOTS).expand(len(pixels), 3, 3) @ roots
    lab[:, 0] -= 16
    return lab
