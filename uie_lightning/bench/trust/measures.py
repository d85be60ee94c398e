"""What each check measures, for one H×W×3 uint8 picture and a function that corrects such pictures."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from uie_lightning.metrics.chart import patch_errors
from uie_lightning.metrics.ciede2000 import ciede2000
from uie_lightning.metrics.lab import XYZ_D65, lab_from_srgb
from uie_lightning.metrics.patches import Patch

Correct = Callable[[np.ndarray], np.ndarray]

_BLACK = 20
_LUMA = np.array([0.299, 0.587, 0.114])
_EXPOSURES = (0.8, 1.2)
# Of 255. A grey whose red and blue are this much above its green looks violet.
_VISIBLY_VIOLET = 5


def black_lift(correct: Correct, picture: np.ndarray) -> float:
    """The mean rise, in levels, of the pixels whose luma is under 20, in the channel that rises most."""
    is_black = picture @ _LUMA < _BLACK
    if not is_black.any():
        return float("nan")
    return float((correct(picture)[is_black].mean(0) - picture[is_black].mean(0)).max())


def change(correct: Correct, picture: np.ndarray) -> float:
    """The mean CIEDE2000 between the picture and its correction."""
    return float(ciede2000(_planes(correct(picture))[None], _planes(picture)[None]))


def exposure_drift(correct: Correct, picture: np.ndarray) -> float:
    """The mean distance in a*b* between the corrections of two copies, whose levels are scaled by 0.8 and 1.2."""
    outputs = (correct((picture * factor).round().clip(0, 255).astype(np.uint8)) for factor in _EXPOSURES)
    dim, bright = lab_from_srgb(torch.stack([_planes(output) for output in outputs]).flatten(2), XYZ_D65)
    return float((dim[1:] - bright[1:]).norm(dim=0).mean())


def new_violet(correct: Correct, picture: np.ndarray) -> float:
    """The percentage of pixels in which red and blue both come to exceed green, visibly more than they did."""
    before, after = (
        (np.minimum(image[..., 0], image[..., 2]).astype(int) - image[..., 1]).clip(0)
        for image in (picture, correct(picture))
    )
    return 100 * float((after - before >= _VISIBLY_VIOLET).mean())


def patch_differences(correct: Correct, picture: np.ndarray, patches: Sequence[Patch]) -> list[float]:
    return patch_errors(_planes(correct(picture)), patches)[:, 0].tolist()


def patch_angles(correct: Correct, picture: np.ndarray, patches: Sequence[Patch]) -> list[float]:
    return patch_errors(_planes(correct(picture)), patches)[:, 1].tolist()


def _planes(picture: np.ndarray) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(picture.transpose(2, 0, 1)))
