"""Starting a layer from chosen weights."""

import torch
from torch import Tensor, nn

# Of the layer's random weights, so that no two channels start alike.
_KEPT_SHARE = 0.05


@torch.no_grad()
def start_as(layer: nn.Conv2d, weight: Tensor | None = None, bias: Tensor | float = 0.0) -> None:
    """Without `weight`, the layer starts near zero."""
    layer.weight.mul_(_KEPT_SHARE)
    if weight is not None:
        layer.weight.add_(weight.reshape(layer.weight.shape))
    if layer.bias is not None:
        layer.bias.zero_().add_(bias)
