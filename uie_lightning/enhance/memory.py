"""Refusing a picture that a network cannot hold, before the operating system ends the process without a word."""

from functools import lru_cache

import psutil
import torch
from torch import Tensor, nn

from uie_lightning.errors import UserError

_PROBE_SIDE = 256
_ALWAYS_FITS = 1024 * 1024
# How many maps of its widest layer a network holds at once, and the least that a classical method does.
_LIVE_MAPS, _LEAST_CHANNELS = 9, 6


def check_memory(network: nn.Module, height: int, width: int) -> None:
    if height * width <= _ALWAYS_FITS or getattr(network, "fixed_size", None):
        return
    needed, free = 4 * _LIVE_MAPS * _widest_map(network) * height * width, psutil.virtual_memory().available
    if needed > free:
        raise UserError(
            f"{width}×{height} would need about {needed / 1e9:.0f} GB, and {free / 1e9:.0f} GB is free; "
            "leave out --native"
        )


@lru_cache(maxsize=1)
@torch.no_grad()
def _widest_map(network: nn.Module) -> float:
    """In values for each pixel of the picture."""
    sizes = [_LEAST_CHANNELS * _PROBE_SIDE**2]

    def note(layer: nn.Module, inputs: object, output: object) -> None:
        if isinstance(output, Tensor):
            sizes.append(output.numel())

    with nn.modules.module.register_module_forward_hook(note):
        network(torch.zeros(1, 3, _PROBE_SIDE, _PROBE_SIDE))
    return max(sizes) / _PROBE_SIDE**2
