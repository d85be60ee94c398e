"""One forward pass, as fast as the device allows."""

import torch
from torch import Tensor, nn

from uie_lightning.speed.hardware import gains_from_bfloat16
from uie_lightning.speed.layers import fast_layers


@torch.inference_mode()
def infer(network: nn.Module, images: Tensor, *, full_precision: bool = False) -> Tensor:
    """The float32 output for images on the network's device. bfloat16 holds no more than an 8-bit picture does."""
    mixed = not full_precision and gains_from_bfloat16(network, images.device)
    with fast_layers(network), torch.autocast(images.device.type, torch.bfloat16, enabled=mixed):
        return network(images).float()
