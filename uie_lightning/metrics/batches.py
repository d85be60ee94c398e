"""What every metric does first: check the batch, round it to 8 bits and take it a few images at a time."""

from collections.abc import Callable

import torch
from torch import Tensor

from uie_lightning.imaging.colour import quantise

# The metrics make many cheap passes over their data, which is fastest while that data stays in the CPU's cache.
PIXELS_AT_ONCE = 2**18


def per_image(measure: Callable[..., Tensor], *batches: Tensor) -> Tensor:
    """Apply `measure` to 8-bit copies of the batches. An image that holds NaN gets NaN, not the score of black."""
    _check(batches)
    # Apple's GPUs have no float64.
    batches = tuple(batch.detach().cpu() if batch.is_mps else batch.detach() for batch in batches)
    height, width = batches[0].shape[-2:]
    step = max(1, PIXELS_AT_ONCE // (height * width))
    parts = zip(*(batch.split(step) for batch in batches), strict=True)
    with torch.autocast(batches[0].device.type, enabled=False):
        scores = torch.cat([measure(*(quantise(images).contiguous() for images in part)) for part in parts])
    for batch in batches:
        if batch.is_floating_point():
            scores[holds_nan(batch)] = torch.nan
    return scores


def holds_nan(images: Tensor) -> Tensor:
    return images.amax((1, 2, 3)).isnan()


def undefined(images: Tensor) -> Tensor:
    return images.new_full((len(images),), torch.nan, dtype=torch.float64)


def histograms(values: Tensor, bins: int) -> Tensor:
    """Count the whole numbers 0 to `bins` - 1 in each image, which spares the metrics a sort."""
    return torch.stack([image.flatten().bincount(minlength=bins) for image in values])


def _check(batches: tuple[Tensor, ...]) -> None:
    shape = batches[0].shape
    if len(shape) != 4 or shape[1] != 3 or 0 in shape:
        raise ValueError(f"Expected RGB images of shape N x 3 x H x W, got {tuple(shape)}")
    for batch in batches:
        if batch.shape != shape:
            raise ValueError(f"Images of shape {tuple(shape)} have references of shape {tuple(batch.shape)}")
        if batch.dtype != torch.uint8 and not batch.is_floating_point():
            raise ValueError(f"Expected uint8 images or floats in [0, 1], got {batch.dtype}")
