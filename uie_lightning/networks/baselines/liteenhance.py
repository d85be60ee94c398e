"""LiteEnhanceNet (Zhang et al., Expert Systems with Applications 2024)."""

import torch
from timm.layers import SEModule
from torch import Tensor, nn

from uie_lightning.networks.contract import ImageNetwork


class LiteEnhanceNet(ImageNetwork):
    """Four depthwise-separable units; the last gathers earlier features and weighs them by squeeze-and-excitation."""

    def __init__(self, *, width: int = 16) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, width, 1, bias=False)
        self.shallow = _unit(width, 2 * width)
        self.deep = nn.Sequential(_unit(2 * width, 4 * width), _unit(4 * width, 2 * width))
        attention = SEModule(5 * width, rd_channels=3 * width // 2, gate_layer="hard_sigmoid")
        self.gather = _unit(5 * width, 2 * width, attention)
        self.head = nn.Conv2d(2 * width, 3, 1, bias=False)

    def enhance(self, images: Tensor) -> Tensor:
        stem = self.stem(images)
        shallow = self.shallow(stem)
        return self.head(self.gather(torch.cat([stem, shallow, self.deep(shallow)], dim=1)))


def _unit(inputs: int, outputs: int, *attention: nn.Module) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, inputs, 3, padding=1, groups=inputs, bias=False),
        nn.BatchNorm2d(inputs),
        nn.Hardswish(),
        *attention,
        nn.Conv2d(inputs, outputs, 1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.Hardswish(),
    )
