"""Histogram corrections that Fusion, RGHS and Water-Net share. Each treats every image of a batch alone."""

import torch
from kornia.enhance import equalize_clahe
from torch import Tensor

# Four steps per 8-bit level: exact for 8-bit images and finer for deeper ones.
_STEPS = 4 * 255
# MATLAB's default limit of 0.01 on 256 bins, as a multiple of the mean bin height.
_CLAHE_LIMIT = 3.5
# kornia's 8×8 tiles need at least this many pixels a side.
CLAHE_MINIMUM = 16


def stretch_quantiles(images: Tensor, tail: Tensor | float) -> Tensor:
    """Clip the share `tail` (a number or N×C×1) off both ends of each [0, 1] channel and stretch the rest to [0, 1].

    A flat channel has no range to stretch and is returned as it is.
    """
    # Counting takes linear time, where torch.quantile sorts and refuses more than 16 megapixels.
    levels = (images.clamp(0, 1) * _STEPS + 0.5).long().flatten(2)
    counts = levels.new_zeros(*levels.shape[:2], _STEPS + 1).scatter_add(2, levels, torch.ones_like(levels))
    cumulative = counts.cumsum(2).float()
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


def equalise_lightness(lab: Tensor) -> Tensor:
    """CLAHE on the lightness of Lab images."""
    # kornia truncates to 8-bit levels; the half step makes that a rounding.
    lightness = (lab[:, :1] / 100 + 0.5 / 255).clamp(0, 1)
    return torch.cat([equalize_clahe(lightness, clip_limit=_CLAHE_LIMIT) * 100, lab[:, 1:]], dim=1)
