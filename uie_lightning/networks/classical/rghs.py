"""Relative global histogram stretching (Huang et al., MMM 2018)."""

import torch
from kornia.color import lab_to_rgb, rgb_to_lab
from torch import Tensor

from uie_lightning.networks.classical.histogram import stretch_quantiles
from uie_lightning.networks.contract import ImageNetwork


class RGHS(ImageNetwork):
    """The three steps that the authors' program runs: stretch each channel, stretch lightness, boost chroma.

    That program never calls the paper's first stage, so published scores most likely lack it too. Unlike the program,
    this converts to Lab in the right channel order and does not truncate lightness to integers.
    """

    def enhance(self, images: Tensor) -> Tensor:
        lightness, chroma = rgb_to_lab(stretch_quantiles(images, 0.0)).split([1, 2], dim=1)
        lightness = stretch_quantiles(lightness / 100, 0.01) * 100
        return lab_to_rgb(torch.cat([lightness, chroma * 1.3 ** (1 - chroma.abs() / 128)], dim=1))
