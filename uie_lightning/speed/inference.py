"""Forward passes, as fast as the device is proven to allow."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from uie_lightning.speed.hardware import gains_from_bfloat16
from uie_lightning.speed.layers import fast_layers
from uie_lightning.speed.verification import fast_path_fault

_faults: WeakKeyDictionary[nn.Module, dict[tuple[torch.device, torch.dtype | None], str | None]] = WeakKeyDictionary()


@contextmanager
def proven_layers(
    network: nn.Module, device: torch.device, precision: torch.dtype | None = None
) -> Iterator[str | None]:
    """The fast layers and autocast, unless a check of the network's output finds a fault, which is then given.

    Each network is checked, and its fault is shown, once.
    """
    known = _faults.setdefault(network, {})
    if (device, precision) not in known:
        known[device, precision] = fast_path_fault(network, device=device, precision=precision, gradients=False)
        if known[device, precision]:
            print(
                f"Running in plain float32, as the fast path is at fault. {known[device, precision]}", file=sys.stderr
            )
    if fault := known[device, precision]:
        yield fault
    else:
        with fast_layers(network), torch.autocast(device.type, precision, enabled=precision is not None):
            yield None


@torch.inference_mode()
def infer(network: nn.Module, images: Tensor, *, full_precision: bool = False) -> Tensor:
    """The float32 output for images on the network's device. bfloat16 holds no more than an 8-bit picture does."""
    mixed = not full_precision and gains_from_bfloat16(network, images.device)
    with proven_layers(network, images.device, torch.bfloat16 if mixed else None):
        return network(images).float()
