"""The U-shape Transformer's losses in Lab and LCh."""

import math

import torch
from kornia.color import rgb_to_lab
from torch import Tensor, nn
from torch.nn import functional

_LAB_LIMIT = 80
_GRID_STEPS = 7
_HUE_BINS = 4


class LabLoss(nn.Module):
    """L1 on lightness, plus the cross-entropy, summed over an image, of (a, b) softly assigned to a 7×7 grid."""

    def forward(self, output: Tensor, target: Tensor) -> Tensor:
        found, wanted = (_lab(images).clamp(-_LAB_LIMIT, _LAB_LIMIT) for images in (output, target))
        # A softmax of squared distance over a grid is the product of one per axis: 14 terms a pixel instead of 49.
        grid = torch.linspace(-_LAB_LIMIT, _LAB_LIMIT, _GRID_STEPS, device=output.device).view(-1, 1, 1, 1, 1)
        found_logits, wanted_logits = (-(lab[:, 1:] - grid).square() for lab in (found, wanted))
        cross_entropy = -(wanted_logits.softmax(0) * found_logits.log_softmax(0)).sum() / len(output)
        return functional.l1_loss(found[:, 0], wanted[:, 0]) + cross_entropy


class LChLoss(nn.Module):
    """L1 on lightness and on chroma, plus the mean cross-entropy of hue over four triangular bins."""

    def forward(self, output: Tensor, target: Tensor) -> Tensor:
        (lightness, chroma, hue), (wanted_lightness, wanted_chroma, wanted_hue) = _lch(output), _lch(target)
        cross_entropy = -(wanted_hue * (hue + 1e-4).log()).sum(0).mean()
        return (
            functional.l1_loss(lightness, wanted_lightness) + functional.l1_loss(chroma, wanted_chroma) + cross_entropy
        )


def _lab(images: Tensor) -> Tensor:
    with torch.autocast(images.device.type, enabled=False):
        return rgb_to_lab(images)


def _lch(images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Lightness, chroma, and each pixel's share in the hue bins (bins first)."""
    lightness, a, b = _lab(images).unbind(1)
    chroma = (a.square() + b.square() + 1e-6).sqrt()
    # Hue has no gradient on grey, so those pixels get constants before the angle is taken.
    grey = chroma < 0.1
    position = torch.atan2(b.masked_fill(grey, 0), a.masked_fill(grey, 1)) * _HUE_BINS / math.tau
    offset = position - torch.arange(_HUE_BINS, device=images.device).view(-1, 1, 1, 1)
    round_the_circle = (offset + _HUE_BINS / 2) % _HUE_BINS - _HUE_BINS / 2
    return lightness, chroma, (1 - round_the_circle.abs()).relu()
