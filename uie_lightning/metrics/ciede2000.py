"""The CIEDE2000 colour difference (Sharma, Wu and Dalal, 2005), under D65 and with unit weights."""

from math import pi, radians

import torch
from torch import Tensor

from uie_lightning.metrics.batches import PIXELS_AT_ONCE, per_image
from uie_lightning.metrics.lab import XYZ_D65, lab_from_srgb


def ciede2000(images: Tensor, references: Tensor) -> Tensor:
    """The mean colour difference over each image's pixels."""
    return per_image(_measure, images, references)


def _measure(images: Tensor, references: Tensor) -> Tensor:
    # The formula keeps about twenty planes alive, so it takes fewer pixels at once than the other metrics.
    step = PIXELS_AT_ONCE // 8 // len(images)
    parts = zip(images.flatten(2).split(step, dim=2), references.flatten(2).split(step, dim=2), strict=True)
    sums = [colour_difference(*(lab_from_srgb(pixels, XYZ_D65) for pixels in part)).sum(1) for part in parts]
    return torch.stack(sums).sum(0) / images[0, 0].numel()


def colour_difference(first: Tensor, second: Tensor) -> Tensor:
    """Between CIELAB colours whose second axis holds L, a and b."""
    lightness, a, b = torch.stack([first, second]).unbind(2)
    a = a * (1.5 - 0.5 * _vividness((a * a + b * b).sqrt().mean(0)))
    chroma, hue = (a * a + b * b).sqrt(), torch.atan2(b, a)

    # The shorter way round the hue circle. For a grey, whose hue is arbitrary, the hue term is zero anyway.
    turn = hue[1] - hue[0]
    turn = turn - 2 * pi * (turn / (2 * pi)).round()
    mean_hue = hue[0] + turn / 2
    mean_hue = mean_hue - 2 * pi * (mean_hue / (2 * pi)).floor()
    mean_chroma = chroma.mean(0)

    hue_weight = (
        1
        - 0.17 * (mean_hue - radians(30)).cos()
        + 0.24 * (2 * mean_hue).cos()
        + 0.32 * (3 * mean_hue + radians(6)).cos()
        - 0.20 * (4 * mean_hue - radians(63)).cos()
    )
    from_mid_grey = (lightness.mean(0) - 50).square()
    lightness_term = (lightness[1] - lightness[0]) / (1 + 0.015 * from_mid_grey / (20 + from_mid_grey).sqrt())
    chroma_term = (chroma[1] - chroma[0]) / (1 + 0.045 * mean_chroma)
    hue_term = 2 * (chroma[0] * chroma[1]).sqrt() * (turn / 2).sin() / (1 + 0.015 * mean_chroma * hue_weight)

    blue_angle = radians(60) * (-((mean_hue - radians(275)) / radians(25)).square()).exp()
    rotation = -2 * _vividness(mean_chroma) * blue_angle.sin()
    return (lightness_term**2 + chroma_term**2 + hue_term**2 + rotation * chroma_term * hue_term).sqrt()


def _vividness(chroma: Tensor) -> Tensor:
    seventh_power = (chroma**3) ** 2 * chroma
    return (seventh_power / (seventh_power + 25.0**7)).sqrt()
