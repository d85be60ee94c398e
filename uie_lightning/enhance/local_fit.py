"""Carry a correction made at low resolution to full resolution.

This is a guided filter with the photo's colours as the guide (He, Sun and Tang, 2013). Each neighbourhood gets the
affine colour map that best explains the network's output there. A map treats the two sides of an edge differently
because their colours differ, and it passes on detail that the network never saw.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from uie_lightning.enhance.bands import Paint
from uie_lightning.enhance.tensors import to_batch, to_pixels

_CELLS = 32
# Colour variation weaker than about five levels says too little, so the whole picture's map takes over there.
_LOCAL_RIDGE = 4e-4
_GLOBAL_RIDGE = 1e-5


def fit_local_maps(inputs: Tensor, outputs: Tensor) -> Tensor:
    """A 1×12×32×32 field of 3×4 colour maps."""
    moments = _moments(inputs, outputs)
    overall = _regress(moments.mean((2, 3)), torch.eye(3), _GLOBAL_RIDGE)[0]
    local = _smooth(functional.adaptive_avg_pool2d(moments, _CELLS))
    maps = _regress(local[0].flatten(1).T, overall[:, :3], _LOCAL_RIDGE)
    return _smooth(maps.flatten(1).T.reshape(1, 12, _CELLS, _CELLS))


def local_painter(pixels: np.ndarray, maps: Tensor) -> Paint:
    """The maps are enlarged band by band, so that the full-size field never exists."""
    height, width = pixels.shape[:2]
    wide = functional.interpolate(maps, size=(_CELLS, width), mode="bilinear")[0]
    row_weights = functional.interpolate(torch.eye(_CELLS)[None], size=height, mode="linear")[0].T

    def paint(rows: slice, output: np.ndarray, scratch: np.ndarray) -> None:
        field = (row_weights[rows] @ wide).unflatten(0, (3, 4))
        band = field[:, 3]
        for channel, plane in enumerate(to_batch(pixels[rows])[0].contiguous()):
            band.addcmul_(field[:, channel], plane)
        output[:] = to_pixels(band[None], pixels.dtype)

    return paint


def _moments(inputs: Tensor, outputs: Tensor) -> Tensor:
    both = torch.cat([inputs, outputs], 1)
    return torch.cat([both, (both[:, :, None] * inputs[:, None]).flatten(1, 2)], 1)


def _regress(moments: Tensor, prior: Tensor, ridge: float) -> Tensor:
    """N×24 moments to N×3×4 maps whose matrices are drawn towards `prior`."""
    means = moments[:, :6, None]
    covariance = moments[:, 6:].unflatten(1, (6, 3)) - means * means[:, :3].mT
    matrix = torch.linalg.solve(covariance[:, :3] + ridge * torch.eye(3), covariance[:, 3:] + ridge * prior, left=False)
    return torch.cat([matrix, means[:, 3:] - matrix @ means[:, :3]], 2)


def _smooth(field: Tensor) -> Tensor:
    return functional.avg_pool2d(field, 3, stride=1, padding=1, count_include_pad=False)
