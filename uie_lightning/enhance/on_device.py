"""Correcting frames without taking them off their device."""

import torch
from torch import Tensor, nn

from uie_lightning.imaging.colour import quantise, to_unit_range


@torch.no_grad()
def correct_frames(network: nn.Module, frames: Tensor) -> Tensor:
    """uint8 N×3×H×W to the same. With ToneField this compiles to one graph."""
    return quantise(network(to_unit_range(frames)))
