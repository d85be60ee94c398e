"""The fusion attention block of Hu et al. Its maps are N×C×H×W."""

import torch
from timm.layers import SEModule
from timm.models.swin_transformer import SwinTransformerBlock
from torch import Tensor, nn

from uie_lightning.networks.initialisation import start_as


class SwinPair(nn.Sequential):
    """Attention within windows, then within windows shifted by half their side."""

    def __init__(self, channels: int, *, heads: int, window: int, mlp_ratio: float, drop_path: float) -> None:
        super().__init__(
            *(
                SwinTransformerBlock(
                    channels,
                    input_resolution=(window, window),
                    num_heads=heads,
                    window_size=window,
                    shift_size=shift,
                    mlp_ratio=mlp_ratio,
                    drop_path=drop_path,
                    # Otherwise timm fixes the mask, and whether to shift at all, for one input size.
                    always_partition=True,
                    dynamic_mask=True,
                )
                for shift in (0, window // 2)
            )
        )

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class CAB(SEModule):
    """Channel attention block. Its gates start nearly open; at a half, each block of a stack would halve the map."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels, rd_channels=max(channels // 16, 2))
        start_as(self.fc2, bias=3.0)


class LAB(nn.Module):
    """Local attention block: four residual units, which start near the identity."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.units = nn.ModuleList()
        for _ in range(4):
            first, second = (nn.Conv2d(channels, channels, 3, 1, 1) for _ in range(2))
            start_as(second)
            self.units.append(nn.Sequential(first, nn.ReLU(), second))

    def forward(self, features: Tensor) -> Tensor:
        for unit in self.units:
            features = features + unit(features)
        return features


class AFFB(nn.Module):
    """Adaptive feature fusion block: for each image and channel, two weights that sum to one."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        reduced = max(channels // 8, 4)
        self.reduce = nn.Linear(channels, reduced, bias=False)
        self.restore = nn.Linear(reduced, 2 * channels, bias=False)

    def forward(self, attended: Tensor, local: Tensor) -> Tensor:
        scores = self.restore(self.reduce(attended.mean((2, 3)) + local.mean((2, 3))))
        attended_weight, local_weight = scores.unflatten(1, (2, -1, 1, 1)).softmax(1).unbind(1)
        return torch.addcmul(attended * attended_weight, local, local_weight)


class FusionAttentionBlock(nn.Module):
    """Without `affb` the branches are summed. Without `lab` there is one branch, so AFFB is not built either."""

    def __init__(self, channels: int, swin: SwinPair, *, cab: bool, lab: bool, affb: bool) -> None:
        super().__init__()
        self.cab = CAB(channels) if cab else nn.Identity()
        self.swin = swin
        self.lab = LAB(channels) if lab else None
        self.affb = AFFB(channels) if lab and affb else None

    def forward(self, features: Tensor) -> Tensor:
        features = self.cab(features)
        attended = self.swin(features)
        if self.lab is None:
            return attended
        local = self.lab(features)
        return attended + local if self.affb is None else self.affb(attended, local)
