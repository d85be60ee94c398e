"""Colour operations that kornia lacks, on images whose channels are the third axis from the end."""

import math

import torch
from torch import Tensor

_EPSILON = 1e-5


def quantise(images: Tensor) -> Tensor:
    """The 8-bit values that a saved PNG of these [0, 1] images would hold."""
    if images.dtype == torch.uint8:
        return images
    return images.float().clamp(0, 1).mul(255).add(0.5).to(torch.uint8)


def to_unit_range(images: Tensor) -> Tensor:
    """Undo `quantise`; floats pass through."""
    return images.float().div_(255) if images.dtype == torch.uint8 else images


def stretch(images: Tensor) -> Tensor:
    """Map each channel of each image from its own minimum and maximum onto [0, 1]."""
    low, high = images.amin(dim=(-2, -1), keepdim=True), images.amax(dim=(-2, -1), keepdim=True)
    return (images - low) / (high - low + _EPSILON)


def rgb_to_hsi(images: Tensor) -> Tensor:
    """Hue in radians from 0 to 2π, saturation and intensity."""
    red, green, blue = images.unbind(-3)
    across, along = math.sqrt(3) * (green - blue), 2 * red - green - blue
    # The angle has no gradient on grey, so those pixels get constants before it is taken.
    grey = across.abs() + along.abs() < _EPSILON
    hue = torch.atan2(across.masked_fill(grey, 0), along.masked_fill(grey, 1)) % math.tau
    intensity = images.mean(-3)
    saturation = (intensity - images.amin(-3)) / intensity.clamp_min(_EPSILON)
    return torch.stack([hue, saturation, intensity], dim=-3)


def hsi_to_rgb(images: Tensor) -> Tensor:
    """The inverse of `rgb_to_hsi`; the result may leave [0, 1]."""
    hue, saturation, intensity = images.split(1, dim=-3)
    # Each channel departs from the intensity by the cosine of the hue's angle to it; saturation fixes the lowest.
    departure = torch.cat([torch.cos(hue - third * math.tau / 3) for third in range(3)], dim=-3)
    return intensity * (1 - saturation * departure / departure.amin(-3, keepdim=True))
