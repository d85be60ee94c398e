"""`nn.Conv2d`, with a cheaper algorithm for the shapes that dominate enhancement networks."""

from functools import reduce
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from uie_lightning.networks.baselines.equalised import EqualisedConv
from uie_lightning.speed import winograd

# Below these, Winograd's transforms cost more than the multiplications that they save.
_LEAST_CHANNELS, _LEAST_CHANNELS_IN_BFLOAT16, _LEAST_PIXELS = 64, 256, 512


class FastConv2d(nn.Conv2d):
    """The output may be channels-last."""

    def _conv_forward(self, features: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        if torch.compiler.is_compiling() or features.ndim != 4 or weight.dtype != torch.float32:
            return super()._conv_forward(features, weight, bias)
        if features.is_cuda and torch.is_autocast_enabled("cuda"):
            # The layout of tensor cores, to which cuDNN would otherwise convert, and back, at every layer.
            features = features.contiguous(memory_format=torch.channels_last)
        if features.is_cpu and self.stride == self.dilation == (1, 1) and self.groups == 1:
            if self.kernel_size == (3, 3) and self._suits_winograd(features):
                # Its transforms would magnify the rounding of bfloat16.
                with torch.autocast("cpu", enabled=False):
                    padded = self._pad(features.float().contiguous(memory_format=torch.channels_last))
                    return winograd.convolve(padded, weight, bias)
            if self.out_channels <= 3 and self.in_channels >= 32 and self.kernel_size[1] >= 5:
                return _convolve_by_columns(self._pad(features), weight, bias)
        return super()._conv_forward(features, weight, bias)

    def _suits_winograd(self, features: Tensor) -> bool:
        mixed = torch.is_autocast_enabled("cpu")
        if mixed and torch.cpu.get_capabilities().get("amx_bf16"):
            return False
        least = _LEAST_CHANNELS_IN_BFLOAT16 if mixed else _LEAST_CHANNELS
        return min(self.in_channels, self.out_channels) >= least and features[:, 0].numel() >= _LEAST_PIXELS

    def _pad(self, features: Tensor) -> Tensor:
        if self.padding_mode == "reflect" and self.padding == (1, 1):
            return _ReflectOnePixel.apply(features)
        mode = "constant" if self.padding_mode == "zeros" else self.padding_mode
        return functional.pad(features, self._reversed_padding_repeated_twice, mode)


class FastEqualisedConv(EqualisedConv, FastConv2d):
    pass


class LayoutKeepingConv2d(FastConv2d):
    """For users' networks, which may call `view` on a map, or a function that mishandles a channels-last gradient."""

    def forward(self, features: Tensor) -> Tensor:
        if not features.is_contiguous() or torch.compiler.is_compiling():
            return super().forward(features)
        features = features.view_as(features)
        if features.requires_grad and torch.is_grad_enabled():
            features.register_hook(lambda gradient: gradient.contiguous())
        return super().forward(features).contiguous()


class _ReflectOnePixel(torch.autograd.Function):
    """PyTorch's gradient of a reflection is several times slower on channels-last maps than on others."""

    @staticmethod
    def forward(context: Any, features: Tensor) -> Tensor:
        return functional.pad(features, (1, 1, 1, 1), "reflect")

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        folded = gradient.clone()
        for lines in (folded.movedim(2, 0), folded.movedim(3, 0)):
            lines[2] += lines[0]
            lines[-3] += lines[-1]
        return folded[..., 1:-1, 1:-1]


def _convolve_by_columns(padded: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Three output channels leave most vector lanes idle, so each column of the kernel gets channels of its own."""
    columns = weight.shape[3]
    width = padded.shape[3] - columns + 1
    parts = functional.conv2d(padded, weight.movedim(3, 0).flatten(0, 1)[..., None]).float().contiguous()
    output = reduce(torch.add, (part[..., left : left + width] for left, part in enumerate(parts.chunk(columns, 1))))
    return output if bias is None else output + bias[:, None, None]
