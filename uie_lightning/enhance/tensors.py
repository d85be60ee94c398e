"""Between the H×W×3 integer arrays of files and the float batches of networks."""

import numpy as np
import torch
from torch import Tensor

from uie_lightning.enhance.pixels import to_floats


def to_batch(pixels: np.ndarray) -> Tensor:
    """uint8 or uint16 H×W×3 to float 1×3×H×W in [0, 1]."""
    return torch.from_numpy(to_floats(pixels)).permute(2, 0, 1)[None]


def to_pixels(batch: Tensor, dtype: np.dtype) -> np.ndarray:
    """Undo `to_batch`, clipping and rounding."""
    levels = batch[0].permute(1, 2, 0).clamp(0, 1).mul_(np.iinfo(dtype).max).round_()
    return levels.cpu().numpy().astype(dtype, order="C")
