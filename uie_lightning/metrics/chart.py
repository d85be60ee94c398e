"""The colour error on the patches of a chart, or on a grey board."""

from collections.abc import Sequence

import torch
from torch import Tensor

from uie_lightning.imaging.colour import quantise
from uie_lightning.metrics.batches import holds_nan
from uie_lightning.metrics.ciede2000 import colour_difference
from uie_lightning.metrics.lab import XYZ_D65, lab_from_srgb
from uie_lightning.metrics.patches import Patch

# Black has no direction. It counts as the worst, so that crushing a board to black gains nothing.
_RIGHT_ANGLE = 90.0


def chart_errors(images: Tensor, charts: Sequence[Sequence[Patch]]) -> Tensor:
    """N×2: the means of `patch_errors` over each image's patches; NaN for an image without any."""
    errors = torch.full((len(images), 2), torch.nan, dtype=torch.float64)
    for index, (image, patches) in enumerate(zip(images, charts, strict=True)):
        if patches and not holds_nan(image[None]):
            errors[index] = patch_errors(image, patches).mean(0)
    return errors


def patch_errors(image: Tensor, patches: Sequence[Patch]) -> Tensor:
    """K×2 for a 3×H×W image: each patch's CIEDE2000 from its true colour, and the angle to it in sRGB, in degrees.

    The true colour of a grey board is the grey of the lightness that it has in the image.
    """
    seen = torch.stack([_median_colour(image, patch) for patch in patches])
    true = torch.tensor([patch.colour or (255, 255, 255) for patch in patches], dtype=torch.float64)
    seen_lab, true_lab = (lab_from_srgb(colours.round().byte()[..., None], XYZ_D65) for colours in (seen, true))
    is_grey = torch.tensor([patch.colour is None for patch in patches])
    true_lab[is_grey, 0] = seen_lab[is_grey, 0]

    # The direction of a black patch is that of the greys.
    true[~true.any(1)] = 1
    angles = torch.atan2(torch.linalg.cross(seen, true).norm(dim=1), (seen * true).sum(1)).rad2deg()
    return torch.stack([colour_difference(seen_lab, true_lab)[:, 0], angles.where(seen.any(1), _RIGHT_ANGLE)], dim=1)


def _median_colour(image: Tensor, patch: Patch) -> Tensor:
    height, width = image.shape[1:]
    reach = round(patch.radius * width)
    row, column = min(int(patch.y * height), height - 1), min(int(patch.x * width), width - 1)
    square = image[:, max(row - reach, 0) : row + reach + 1, max(column - reach, 0) : column + reach + 1]
    return quantise(square.detach().cpu()).flatten(1).median(1).values.double()
