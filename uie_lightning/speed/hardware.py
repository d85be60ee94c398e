"""What this machine does fast."""

import ctypes
import platform

import torch
from torch import nn

from uie_lightning.errors import UserError
from uie_lightning.networks.cost import count_parameters

# In a smaller network, the conversions and the wait for a compiler cost more than they save.
_LEAST_PARAMETERS = 1_000_000
# From glibc's malloc.h.
_TRIM_THRESHOLD, _MMAP_MAX = -1, -4


def available_device(name: str) -> torch.device:
    try:
        return torch.empty(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise UserError(f"device {name!r} is not available here; use cpu, or cuda or mps with such a GPU") from error


def is_large(network: nn.Module) -> bool:
    return count_parameters(network) >= _LEAST_PARAMETERS


def gains_from_bfloat16(network: nn.Module, device: torch.device) -> bool:
    """Other devices emulate it, more slowly than they compute in float32."""
    if device.type == "cuda":
        return is_large(network) and torch.cuda.get_device_capability(device) >= (8, 0)
    features = torch.cpu.get_capabilities()
    return device.type == "cpu" and is_large(network) and bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def reuse_freed_memory() -> None:
    """glibc hands every large map back to the system, which then clears it page by page for the next layer.

    This holds for the whole process, so only commands call it.
    """
    if platform.libc_ver()[0] == "glibc":
        allocator = ctypes.CDLL(None)
        allocator.mallopt(_MMAP_MAX, 0)
        allocator.mallopt(_TRIM_THRESHOLD, -1)
