"""Underwater dark channel prior (Drews et al., ICCV Workshops 2013)."""

import torch
from torch import Tensor
from torch.nn import functional

from uie_lightning.networks.contract import ImageNetwork

_SUBSAMPLE = 4


class UDCP(ImageNetwork):
    """Estimates the veil from the green and blue channels, then inverts the image formation model.

    The paper refines the transmission by soft matting. A fast guided filter does it here, in linear time.
    """

    def __init__(self, *, window: int = 9, radius: int = 50, epsilon: float = 1e-3) -> None:
        super().__init__(multiple=_SUBSAMPLE)
        self.window = window
        self.radius = radius
        self.epsilon = epsilon

    def enhance(self, images: Tensor) -> Tensor:
        haziest = self._dark_channel(images).flatten(2).argmax(2, keepdim=True)
        background = images.flatten(2).gather(2, haziest.expand(-1, 3, -1))[..., None]
        rough = (1 - self._dark_channel(images / background.clamp_min(1 / 255))).clamp(0.1, 0.9)
        transmission = guided_filter(images, rough, self.radius, self.epsilon).clamp(0.2, 0.9)
        return ((images - background) / transmission + background).clamp(0, 1)

    def _dark_channel(self, images: Tensor) -> Tensor:
        negated, half = -torch.minimum(images[:, 1:2], images[:, 2:]), self.window // 2
        across = functional.max_pool2d(negated, (1, 2 * half + 1), stride=1, padding=(0, half))
        return -functional.max_pool2d(across, (2 * half + 1, 1), stride=1, padding=(half, 0))


def guided_filter(guide: Tensor, plane: Tensor, radius: int, epsilon: float) -> Tensor:
    """Fit `plane` in each window as an affine function of the RGB `guide`, on a subsampled grid (He and Sun, 2015).

    kornia's version solves each window with `torch.linalg.solve`, which cannot be exported to ONNX.
    """
    half = radius // _SUBSAMPLE

    def window_mean(maps: Tensor) -> Tensor:
        across = functional.avg_pool2d(maps, (1, 2 * half + 1), 1, (0, half), count_include_pad=False)
        return functional.avg_pool2d(across, (2 * half + 1, 1), 1, (half, 0), count_include_pad=False)

    small = functional.avg_pool2d(torch.cat([guide, plane], dim=1), _SUBSAMPLE)
    mean = window_mean(small)
    ridge = epsilon * torch.eye(4, 3, device=guide.device)[..., None, None]
    red, green, blue, wanted = (
        window_mean(small[:, :3] * small[:, row : row + 1]) - mean[:, :3] * mean[:, row : row + 1] + ridge[row]
        for row in range(4)
    )
    # Cramer's rule for the symmetric 3×3 covariance.
    cofactors = [torch.linalg.cross(*pair, dim=1) for pair in ((green, blue), (blue, red), (red, green))]
    determinant = (red * cofactors[0]).sum(1, keepdim=True)
    slope = torch.stack([(cofactor * wanted).sum(1) for cofactor in cofactors], dim=1) / determinant
    offset = mean[:, 3:] - (slope * mean[:, :3]).sum(1, keepdim=True)
    fit = window_mean(torch.cat([slope, offset], dim=1))
    fit = functional.interpolate(fit, scale_factor=_SUBSAMPLE, mode="bilinear")
    return (fit[:, :3] * guide).sum(1, keepdim=True) + fit[:, 3:]
