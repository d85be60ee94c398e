"""Histogram corrections that Fusion, RGHS and Water-Net share. Each treats every image of a batch alone."""

import torch
from torch import Tensor
from torch.nn import functional

# Four steps per 8-bit level: exact for 8-bit images and finer for deeper ones.
_STEPS = 4 * 255
# MATLAB's default limit of 0.01 on 256 bins, as a multiple of the mean bin height.
_CLAHE_LIMIT = 3.5
_WEAK_CLAHE_LIMIT = 0.1
_CLAHE_BINS = 256
# Tiles a side, and so the fewest pixels a side that CLAHE can take.
CLAHE_TILES = 8


def stretch_quantiles(images: Tensor, tail: Tensor | float) -> Tensor:
    """Clip the share `tail` (a number or N×C×1) off both ends of each [0, 1] channel and stretch the rest to [0, 1].

    A flat channel has no range to stretch and is returned as it is.
    """
    # Counting takes linear time, where torch.quantile sorts and refuses more than 16 megapixels.
    levels = (images.clamp(0, 1) * _STEPS + 0.5).long().flatten(2)
    cumulative = _count(levels, _STEPS + 1).cumsum(2).float()
    total = cumulative[..., -1:]
    low = (cumulative <= total * tail).sum(2)[..., None, None] / _STEPS
    high = (cumulative < total * (1 - tail)).sum(2)[..., None, None] / _STEPS
    flat = high <= low
    return ((images - low.masked_fill(flat, 0)) / (high - low).masked_fill(flat, 1)).clamp(0, 1)


def white_balance(images: Tensor) -> Tensor:
    """Stretch each channel, clipping more of a channel the weaker it is."""
    means = images.mean(dim=(2, 3))[..., None]
    # Without the cap, a nearly empty red channel would have its two tails cross.
    tail = (0.005 * means.amax(1, keepdim=True) / means.clamp_min(1e-6)).clamp_max(0.25)
    return stretch_quantiles(images, tail)


def equalise_lightness(lab: Tensor, *, weak: bool = False) -> Tensor:
    """Contrast-limited adaptive histogram equalisation (CLAHE) of the lightness of Lab images.

    The limit is MATLAB's; with `weak`, it is OpenCV's at 0.1, whose rounding then shapes the curves.
    kornia's version, once exported to ONNX, fails at every size but the one it was traced at.
    """
    tiles, bins = CLAHE_TILES, _CLAHE_BINS
    levels = ((lab[:, 0] / 100).clamp(0, 1) * (bins - 1) + 0.5).long()
    row, column = ((torch.arange(side, device=lab.device) + 0.5) * tiles / side for side in lab.shape[2:])
    cells = (levels * tiles + row.long()[:, None]) * tiles + column.long()
    counts = _count(cells.flatten(1), bins * tiles**2).unflatten(1, (bins, tiles, tiles)).float()
    curves = (_clipped_as_opencv(counts) if weak else _clipped(counts)).cumsum(1)
    # One tiles×tiles picture per level, stacked, so that a bilinear lookup blends the four nearest tiles' curves.
    down = (levels * tiles + row.clamp(0.5, tiles - 0.5)[:, None]) / (bins * tiles)
    across = (column.clamp(0.5, tiles - 0.5) / tiles).expand_as(down)
    grid = torch.stack([across, down], dim=3) * 2 - 1
    lightness = functional.grid_sample(curves.flatten(1, 2)[:, None], grid, align_corners=False)
    return torch.cat([lightness * 100, lab[:, 1:]], dim=1)


def _count(values: Tensor, bins: int) -> Tensor:
    """The histogram of integers along the last axis."""
    return values.new_zeros(*values.shape[:-1], bins).scatter_add(values.dim() - 1, values, torch.ones_like(values))


def _clipped(counts: Tensor) -> Tensor:
    kept = (counts / counts.sum(1, keepdim=True)).clamp_max(_CLAHE_LIMIT / _CLAHE_BINS)
    return kept + (1 - kept.sum(1, keepdim=True)) / _CLAHE_BINS


def _clipped_as_opencv(counts: Tensor) -> Tensor:
    """In whole pixels. Those that do not share out evenly go one each to evenly spaced bins, from the darkest up."""
    bins, area = _CLAHE_BINS, counts.sum(1, keepdim=True)
    kept = counts.minimum((_WEAK_CLAHE_LIMIT * area / bins).floor().clamp_min(1))
    excess = area - kept.sum(1, keepdim=True)
    left_over, level = excess % bins, torch.arange(bins, device=counts.device)[:, None, None]
    step = (bins / left_over.clamp_min(1)).floor()
    return (kept + (excess / bins).floor() + ((level % step == 0) & (level < step * left_over))) / area
