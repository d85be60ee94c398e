"""UCIQE (Yang and Sowmya, 2015) as its MATLAB release computes it.

That code keeps the offset of 128 in a and b, so its chroma is not the paper's. The published scores are its scores.
"""

from functools import partial

import torch
from torch import Tensor

from uie_lightning.metrics.batches import PIXELS_AT_ONCE, histograms, per_image
from uie_lightning.metrics.lab import XYZ_D50, lab_from_srgb
from uie_lightning.metrics.table import DEFAULT_UCIQE, UciqeVariant


def uciqe(images: Tensor, *, variant: UciqeVariant = DEFAULT_UCIQE) -> Tensor:
    return per_image(partial(_measure, variant=variant), images)


def _measure(images: Tensor, variant: UciqeVariant) -> Tensor:
    to_lab, contrast = DEFINITIONS[variant]
    lightness, a, b = to_lab(images.flatten(2)).unbind(1)
    # Both terms are ratios, so the scale of 255 can stay in.
    chroma_squared = a.double().square_().add_(b.double().square_())
    mean_chroma = chroma_squared.sqrt().mean(1, keepdim=True)
    spread = torch.div(mean_chroma.square(), chroma_squared).sub_(1).abs_().mean(1).sqrt()
    saturation = chroma_squared.div_(lightness.double().square_().add_(chroma_squared)).sqrt_().mean(1)

    pixels = lightness.shape[1]
    ranks = torch.tensor([0, pixels // 100, -(-99 * pixels // 100) - 1, pixels - 1], device=images.device)
    levels = (histograms(lightness, 256).cumsum(1) <= ranks[:, None, None]).sum(2).double()
    return 0.4680 * spread + 0.2745 * contrast(*levels) + 0.2576 * saturation


def _lab_d50(pixels: Tensor) -> Tensor:
    parts = []
    for part in pixels.split(PIXELS_AT_ONCE, dim=2):
        lab = lab_from_srgb(part, XYZ_D50)
        lab[:, 0] *= 2.55
        lab[:, 1:] += 128
        parts.append(lab.add_(0.5).clamp_(0, 255).int().byte())
    return torch.cat(parts, dim=2)


def _lab_opencv(pixels: Tensor) -> Tensor:
    # The variant is defined by OpenCV's fixed-point tables; nothing else here needs to load OpenCV.
    import cv2

    lab = cv2.cvtColor(pixels.mT.contiguous().cpu().numpy(), cv2.COLOR_RGB2LAB)
    return torch.from_numpy(lab).mT.to(pixels.device)


def _absolute_contrast(darkest: Tensor, low: Tensor, high: Tensor, brightest: Tensor) -> Tensor:
    return (high - low) / 255


def _relative_contrast(darkest: Tensor, low: Tensor, high: Tensor, brightest: Tensor) -> Tensor:
    span = (brightest - darkest).clamp_min(1)
    bins = (65536 * (torch.stack([low, high]) - darkest) / span).floor().clamp_max(65535)
    return (bins[1] - bins[0]) / 65535


DEFINITIONS = {"matlab": (_lab_d50, _absolute_contrast), "python": (_lab_opencv, _relative_contrast)}
