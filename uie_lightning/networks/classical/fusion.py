"""Enhancing underwater images and videos by fusion (Ancuti et al., CVPR 2012)."""

import torch
from kornia.color import lab_to_rgb, rgb_to_lab
from kornia.filters import filter2d_separable, laplacian
from torch import Tensor
from torch.nn import functional

from uie_lightning.networks.classical.histogram import CLAHE_TILES, equalise_lightness, white_balance
from uie_lightning.networks.contract import ImageNetwork


class Fusion(ImageNetwork):
    """Blends a white-balanced image and its equalised copy, scale by scale, favouring the better one at each pixel.

    Saliency is rescaled to [0, 1], or it would swamp the other three weights, and each input has its own Laplacian.
    """

    def __init__(self, *, levels: int = 5) -> None:
        super().__init__(minimum=CLAHE_TILES)
        self.levels = levels

    def enhance(self, images: Tensor) -> Tensor:
        balanced = white_balance(images)
        balanced_lab = rgb_to_lab(balanced)
        equalised_lab = equalise_lightness(balanced_lab)
        balanced_weight, equalised_weight = _weight(balanced_lab), _weight(equalised_lab)
        share = equalised_weight / (balanced_weight + equalised_weight)
        # The shares sum to one and pyramids are linear, so one pyramid of the difference blends both inputs.
        return (balanced + blend(lab_to_rgb(equalised_lab) - balanced, share, self.levels)).clamp(0, 1)


def blend(images: Tensor, weight: Tensor, levels: int) -> Tensor:
    """Collapse the Laplacian pyramid of `images`, each level times that of the Gaussian pyramid of `weight`."""
    if levels == 1:
        return images * weight
    coarse, coarse_weight = _blur(torch.cat([images, weight], dim=1))[..., ::2, ::2].split([3, 1], dim=1)
    pair = torch.cat([coarse, blend(coarse, coarse_weight, levels - 1)], dim=1)
    smooth, blended = functional.interpolate(pair, size=images.shape[-2:], mode="bilinear").chunk(2, dim=1)
    return (images - smooth) * weight + blended


def _weight(lab: Tensor) -> Tensor:
    lightness, blurred = lab[:, :1] / 100, _blur(lab)
    global_contrast = laplacian(lightness, 3, border_type="replicate").abs()
    local_contrast = (lightness - blurred[:, :1] / 100).square()
    saliency = (blurred - lab.mean(dim=(2, 3), keepdim=True)).square().sum(1, keepdim=True)
    exposedness = torch.exp(-(lightness - 0.5).square() / (2 * 0.25**2))
    # A Lab distance under 1 cannot be seen, so a flat image's rounding errors are not scaled up.
    return global_contrast + local_contrast + saliency / saliency.amax((2, 3), keepdim=True).clamp_min(1) + exposedness


def _blur(images: Tensor) -> Tensor:
    binomial = images.new_tensor([[1, 4, 6, 4, 1]]) / 16
    return filter2d_separable(images, binomial, binomial, border_type="replicate")
