"""UIQM (Panetta, Gao and Agaian, 2016) as FUnIE-GAN's script computes it, which most published tables follow."""

from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from uie_lightning.metrics.batches import histograms, per_image, undefined
from uie_lightning.metrics.filters import filter_whole_windows
from uie_lightning.metrics.table import DEFAULT_UIQM, UiqmVariant


class Definition(NamedTuple):
    block: int = 10
    # The luma weight of blue is 0.114. The published scores were made with this slip.
    blue_weight: float = 0.144
    counts_partial_blocks: bool = False


DEFINITIONS: dict[UiqmVariant, Definition] = {
    "funie_gan": Definition(),
    "block8": Definition(block=8),
    "fractional": Definition(counts_partial_blocks=True),
    "luma": Definition(blue_weight=0.114),
}


def uiqm_with_parts(images: Tensor, *, variant: UiqmVariant = DEFAULT_UIQM) -> Tensor:
    """N x 4: UIQM, UICM, UISM and UIConM. All but UICM are NaN for an image smaller than a block."""
    return per_image(partial(_measure, definition=DEFINITIONS[variant]), images)


def _measure(images: Tensor, definition: Definition) -> Tensor:
    height, width = images.shape[-2:]
    block = definition.block
    colour = _colourfulness(images)
    sharpness = contrast = undefined(images)
    if min(height, width) >= block:
        whole_blocks = (height // block) * (width // block)
        blocks = height * width / block**2 if definition.counts_partial_blocks else whole_blocks
        red, green, blue = (_edge_range(channel, block) for channel in images.unbind(1))
        sharpness = (0.299 * red + 0.587 * green + definition.blue_weight * blue) / blocks
        contrast = _contrast_entropy(images, block) / blocks
    total = 0.0282 * colour + 0.2953 * sharpness + 3.5753 * contrast
    return torch.stack([total, colour, sharpness, contrast], dim=1)


def _colourfulness(images: Tensor) -> Tensor:
    red, green, blue = images.short().unbind(1)
    # Both opponent planes are doubled and offset, which makes them whole numbers from 0 to 1020.
    planes = (2 * (red - green) + 510, red + green - 2 * blue + 510)
    counts = torch.stack([histograms(plane, 1021) for plane in planes])
    values = torch.arange(-510, 511, dtype=torch.float64, device=images.device) / 2

    pixels = red[0].numel()
    first, last = -(-pixels // 10), pixels - pixels // 10
    # The reference starts its trimmed sum one place late.
    ends = counts.cumsum(-1)
    kept = ends.clamp(first + 1, last) - (ends - counts).clamp(first + 1, last)
    mean = (kept * values).sum(-1) / max(1, last - first)
    variance = (counts * (values - mean[..., None]).square()).sum(-1) / pixels
    return -0.0268 * mean.square().sum(0).sqrt() + 0.1586 * variance.sum(0).sqrt()


def _edge_range(channel: Tensor, block: int) -> Tensor:
    """Sum over blocks of 2 ln(max / min) of the Sobel magnitude times the channel, taken on their squares."""
    # Whole numbers of this size are exact in float32, so a gradient that should be zero is zero.
    plane = channel.float()
    padded = pad(plane, (1, 1, 1, 1), mode="replicate")
    # Each 3 x 3 Sobel kernel is a 2 x 2 difference of 2 x 2 sums.
    sums = filter_whole_windows(padded, (1, 1))
    falling = sums[:, 1:, 1:] - sums[:, :-1, :-1]
    rising = sums[:, :-1, 1:] - sums[:, 1:, :-1]
    # Along the diagonals, the squared magnitude is half of what it is along the axes; the ratio is the same.
    edges = falling.square_().addcmul_(rising, rising).mul_(plane.square_())
    lowest, highest = _block_extremes(edges[:, None], block)
    return torch.where(lowest > 0, highest / lowest, 1).log().sum(1)


def _contrast_entropy(images: Tensor, block: int) -> Tensor:
    lowest, highest = _block_extremes(images, block)
    return torch.special.entr((highest - lowest) / (highest + lowest).clamp_min(1)).sum(1)


def _block_extremes(images: Tensor, block: int) -> tuple[Tensor, Tensor]:
    """The minimum and maximum of each whole block, over all channels."""
    rows = images[:, :, : images.shape[2] // block * block].unflatten(2, (-1, block))
    lowest = rows.amin(3).amin(1).unfold(-1, block, block).amin(-1)
    highest = rows.amax(3).amax(1).unfold(-1, block, block).amax(-1)
    return lowest.flatten(1).double(), highest.flatten(1).double()
