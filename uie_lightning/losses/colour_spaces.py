"""The U-shape Transformer's losses in Lab and LCh."""

import math

import torch
from kornia.color import rgb_to_lab
from torch import Tensor, nn
from torch.nn import functional

_LAB_LIMIT = 80
_GRID_STEPS = 7
_HUE_BINS = 4
_HUE_SMOOTHING = 0.01
# Without this bound a pixel costs its squared distance in Lab, which drowns every other term of the recipe.
_LEAST_SHARE = 0.001


class LabLoss(nn.Module):
    """L1 on lightness, plus the cross-entropy, summed over an image, of (a, b) softly assigned to a 7×7 grid."""

    def forward(self, output: Tensor, target: Tensor) -> Tensor:
        found, wanted = (_lab(images).clamp(-_LAB_LIMIT, _LAB_LIMIT) for images in (output, target))
        found_logs = _log_grid_shares(found).clamp(math.log(_LEAST_SHARE), math.log(1 - _LEAST_SHARE))
        cross_entropy = -(_log_grid_shares(wanted).exp() * found_logs).sum() / len(output)
        return functional.l1_loss(found[:, 0], wanted[:, 0]) + cross_entropy


class LChLoss(nn.Module):
    """L1 on lightness and on chroma, plus the cross-entropy of hue, averaged over pixels and four triangular bins."""

    def forward(self, output: Tensor, target: Tensor) -> Tensor:
        (lightness, chroma, hue), (wanted_lightness, wanted_chroma, wanted_hue) = _lch(output), _lch(target)
        smoothed = (hue + _HUE_SMOOTHING) / (1 + _HUE_BINS * _HUE_SMOOTHING)
        cross_entropy = -(wanted_hue.clamp(_LEAST_SHARE, 1 - _LEAST_SHARE) * smoothed.log()).mean()
        return (
            functional.l1_loss(lightness, wanted_lightness) + functional.l1_loss(chroma, wanted_chroma) + cross_entropy
        )


def _lab(images: Tensor) -> Tensor:
    with torch.autocast(images.device.type, enabled=False):
        return rgb_to_lab(images)


def _log_grid_shares(lab: Tensor) -> Tensor:
    """A softmax of squared distance over a grid is the product of one for each axis."""
    outermost = _LAB_LIMIT * (1 - 1 / _GRID_STEPS)
    centres = torch.linspace(-outermost, outermost, _GRID_STEPS, device=lab.device).view(-1, 1, 1, 1, 1)
    a, b = (-(lab[:, 1:] - centres).square()).log_softmax(0).unbind(2)
    return a[:, None] + b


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
