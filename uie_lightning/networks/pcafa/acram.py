"""PCAFA-Net's adaptive colour range adjustment module (Cheng et al., section 3.3)."""

from collections.abc import Sequence

import torch
from kornia.color import lab_to_rgb, rgb_to_lab
from timm.layers import SEModule
from torch import Tensor, nn

from uie_lightning.imaging.colour import hsi_to_rgb, rgb_to_hsi, stretch
from uie_lightning.networks.initialisation import start_as


class DCAL(nn.Conv2d):
    """Dynamic contrast adjustment layer (Eq. 7 and 8). It starts as a plain histogram stretch."""

    def __init__(self, channels: int = 3) -> None:
        super().__init__(channels, channels, 1)

    def reset_parameters(self) -> None:
        assert self.bias is not None
        nn.init.dirac_(self.weight)
        nn.init.zeros_(self.bias)

    def forward(self, images: Tensor) -> Tensor:
        return super().forward(stretch(images))


class LabAdjustment(nn.Module):
    lowest: Tensor
    extent: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.adjust = DCAL()
        # The bounding box of sRGB in Lab.
        self.register_buffer("lowest", torch.tensor([0.0, -86.183, -107.857]).view(3, 1, 1), persistent=False)
        self.register_buffer("extent", torch.tensor([100.0, 184.416, 202.335]).view(3, 1, 1), persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        adjusted = self.adjust((rgb_to_lab(images) - self.lowest) / self.extent)
        return lab_to_rgb(adjusted.clamp(0, 1) * self.extent + self.lowest)


class HSIAdjustment(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.adjust = DCAL(2)

    def forward(self, images: Tensor) -> Tensor:
        hue, rest = rgb_to_hsi(images).split([1, 2], dim=1)
        return hsi_to_rgb(torch.cat([hue, self.adjust(rest).clamp(0, 1)], dim=1)).clamp(0, 1)


_ADJUSTMENTS = {"rgb": DCAL, "lab": LabAdjustment, "hsi": HSIAdjustment}


class ACRAM(nn.Module):
    """Maps an image in [−1, 1] to three channels for each colour space."""

    def __init__(self, *, colour_spaces: Sequence[str]) -> None:
        super().__init__()
        chosen = set(colour_spaces)
        if not chosen or len(chosen) != len(colour_spaces) or not chosen <= _ADJUSTMENTS.keys():
            raise ValueError(f"colour_spaces must list some of rgb, lab and hsi once each, not {colour_spaces}")
        self.adjustments = nn.ModuleList(_ADJUSTMENTS[space]() for space in colour_spaces)
        self.out_channels = 3 * len(colour_spaces)
        self.convolutions = nn.Conv2d(self.out_channels, self.out_channels, 3, padding=1, groups=len(colour_spaces))
        start_as(self.convolutions, nn.init.dirac_(torch.empty_like(self.convolutions.weight), len(colour_spaces)))
        self.attention = SEModule(self.out_channels, rd_channels=3, act_layer=nn.ReLU)

    def forward(self, images: Tensor) -> Tensor:
        # A stretch magnifies rounding error, so it stays in float32 under mixed precision.
        with torch.autocast(images.device.type, enabled=False):
            unit = ((images.float() + 1) / 2).clamp(0, 1)
            adjusted = torch.cat([adjustment(unit) for adjustment in self.adjustments], dim=1)
        return self.attention(self.convolutions(adjusted * 2 - 1))
