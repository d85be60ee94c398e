"""PSNR and SSIM of 8-bit RGB images, one score per image.

They equal torchmetrics' (a test says so), but are computed in float64 and in strips: mixed precision and TF32 cannot
change them, and a 20-megapixel pair needs little memory.
"""

import torch
from torch import Tensor
from torch.nn.functional import pad

from uie_lightning.metrics.batches import PIXELS_AT_ONCE, per_image, undefined
from uie_lightning.metrics.filters import filter_whole_windows, gaussian

SSIM_WINDOW = 11
_WEIGHTS = gaussian(SSIM_WINDOW, 1.5)
_C1, _C2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2


def psnr(images: Tensor, references: Tensor) -> Tensor:
    """In dB over all three channels; infinite for identical images."""
    return per_image(_psnr, images, references)


def ssim(images: Tensor, references: Tensor) -> Tensor:
    """With a Gaussian window and reflected borders, averaged over channels; NaN below the size of the window."""
    return per_image(_ssim, images, references)


def _psnr(images: Tensor, references: Tensor) -> Tensor:
    errors = images.int().sub_(references).square_().flatten(1)
    return 10 * torch.log10(255**2 * errors.shape[1] / errors.sum(1).double())


def _ssim(images: Tensor, references: Tensor) -> Tensor:
    height, width = images.shape[-2:]
    if min(height, width) < SSIM_WINDOW:
        return undefined(images)
    padded = pad(torch.cat([images, references], dim=1), (SSIM_WINDOW // 2,) * 4, mode="reflect")
    rows = max(SSIM_WINDOW, PIXELS_AT_ONCE // width)
    sums = [
        _similarity_sum(*padded[:, channel::3, top : top + rows + SSIM_WINDOW - 1].double().unbind(1))
        for channel in range(3)
        for top in range(0, height, rows)
    ]
    return torch.stack(sums).sum(0) / images[0].numel()


def _similarity_sum(x: Tensor, y: Tensor) -> Tensor:
    planes = (x, y, x * y, x.square().addcmul_(y, y))
    mean_x, mean_y, products, squares = (filter_whole_windows(plane, _WEIGHTS) for plane in planes)
    product_of_means = mean_x * mean_y
    squared_means = mean_x.square_().addcmul_(mean_y, mean_y)
    structure = products.sub_(product_of_means).add_(_C2 / 2).div_(squares.sub_(squared_means).add_(_C2))
    luminance = product_of_means.add_(_C1 / 2).div_(squared_means.add_(_C1))
    return 4 * structure.mul_(luminance).sum((1, 2))
