"""The size of a network and the arithmetic it does."""

import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode


def count_parameters(network: nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())


def count_multiply_adds(network: nn.Module, size: int) -> int | None:
    """Multiply-adds in convolutions and matrix products for one size×size image, on the network's own device.

    None for a method without weights, whose work is of other kinds.
    """
    if not count_parameters(network):
        return None
    device = next(network.parameters(), torch.empty(0)).device
    # The counter does not know the CPU's fused attention kernel.
    with torch.no_grad(), sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        network(torch.linspace(0, 1, 3 * size * size, device=device).view(1, 3, size, size))
    return counter.get_total_flops() // 2
