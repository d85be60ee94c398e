"""The best that a user would do unaided: autocast, channels-last and `torch.compile` together."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from uie_lightning.speed.hardware import gains_from_bfloat16

UNAIDED = "autocast, channels-last and torch.compile"


def unaided(
    function: Callable[..., Any], module: nn.Module, network: nn.Module, device: torch.device
) -> Callable[..., Any]:
    """`function` runs `module`, which holds `network`. Nobody would autocast where bfloat16 is only emulated."""
    module.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    compiled, is_mixed = torch.compile(function, dynamic=False), gains_from_bfloat16(network, device)

    def run(*arguments: Any, **options: Any) -> Any:
        laid_out = (a.contiguous(memory_format=torch.channels_last) if isinstance(a, Tensor) else a for a in arguments)
        with torch.autocast(device.type, torch.bfloat16, enabled=is_mixed):
            return compiled(*laid_out, **options)

    return run
