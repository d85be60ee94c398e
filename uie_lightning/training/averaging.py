"""The moving average of a network's weights."""

import copy
from typing import Any

import torch
from torch import nn


def frozen_copy(network: nn.Module) -> nn.Module:
    return copy.deepcopy(network).requires_grad_(False).eval()


@torch.no_grad()
def follow(average: nn.Module, network: nn.Module, *, decay: float, step: int) -> None:
    """The first steps count for more, or a short run would end with much of its random first weights."""
    share = 1 - min(decay, (1 + step) / (10 + step))
    torch._foreach_lerp_(list(average.parameters()), list(network.parameters()), share)
    for own, current in zip(average.buffers(), network.buffers(), strict=True):
        own.copy_(current)


def swapped(state: dict[str, Any]) -> dict[str, Any]:
    """In a checkpoint the average is the `network`, as that is what gets tested and used."""
    other = {"network": "average", "average": "network"}
    parts = {name: name.partition(".") for name in state}
    return {other.get(owner, owner) + dot + rest: state[name] for name, (owner, dot, rest) in parts.items()}
