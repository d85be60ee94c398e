"""The thumbnail that every ToneField reads, and its colour statistics."""

import torch
from torch import Tensor

THUMBNAIL = 64
_QUANTILES = (0.02, 0.1, 0.25, 0.4, 0.5, 0.6, 0.75, 0.9, 0.98)
STATISTICS = 3 * (2 * len(_QUANTILES) + 4)
# The darkest and the brightest 0.3 % of the thumbnail mark the ends of a channel's range.
_END_PIXELS = 12


def shrink(images: Tensor) -> Tensor:
    """Average over areas. Adaptive pooling would count border pixels twice, and has no free-size ONNX form."""
    return _area_weights(images, images.shape[-2]) @ images @ _area_weights(images, images.shape[-1]).T


def ends(pixels: Tensor) -> tuple[Tensor, Tensor]:
    low, high = (pixels.topk(_END_PIXELS, largest=end).values.mean(2, keepdim=True) for end in (False, True))
    return low, high


def statistics(thumbnail: Tensor, low: Tensor, high: Tensor) -> Tensor:
    """Each channel's levels, histogram shape, spread and correlation with the next, scaled to about unit spread."""
    ordered = thumbnail[..., 2::4, 2::4].flatten(2).sort().values
    quantiles = ordered[..., [round(share * (ordered.shape[2] - 1)) for share in _QUANTILES]]
    usual = torch.linspace(0.1, 0.8, len(_QUANTILES), device=thumbnail.device)
    shape = (quantiles - low) / (high - low + 0.05) - usual
    centred = thumbnail.flatten(2) - thumbnail.mean((2, 3))[..., None]
    spread = (centred.square().mean(2, keepdim=True) + 1e-4).sqrt()
    correlation = (centred * centred.roll(1, 1)).mean(2, keepdim=True) / (spread * spread.roll(1, 1))
    levels = torch.cat([low, quantiles, high], dim=2)
    return torch.cat([4 * (levels - 0.45), 5 * shape, 3 * correlation - 2, 2 * spread.log() + 4], dim=2).flatten(1)


def _area_weights(like: Tensor, side: int) -> Tensor:
    """Thumbnail side × `side`: the share of each thumbnail pixel that each picture pixel covers."""
    edges = torch.arange(side + 1, device=like.device).float() * THUMBNAIL / side
    covered = (edges - torch.arange(THUMBNAIL, device=like.device)[:, None]).clamp(0, 1)
    return (covered[:, 1:] - covered[:, :-1]).to(like.dtype)
