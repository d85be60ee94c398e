"""`nn.Conv2d`, by whichever algorithm this machine does fastest."""

import math
from collections.abc import Callable
from functools import partial, reduce

import torch
from torch import Tensor, nn
from torch.nn import functional

from uie_lightning.networks.baselines.equalised import EqualisedConv
from uie_lightning.speed import winograd
from uie_lightning.speed.choices import choose
from uie_lightning.speed.padding import layout_of, pad

# Multiply-adds. A smaller task does not repay a shortcut's preparations, and a larger one is timed on a part.
_LEAST_TIMED, _MOST_TIMED = 2**27, 2**31
# Channels that fill a vector register.
_LANES = 16


class FastConv2d(nn.Conv2d):
    """The output, and the gradient of the input, may be channels-last."""

    keeps_layout = False

    def _conv_forward(self, features: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        if torch.compiler.is_compiling() or features.ndim != 4 or weight.dtype != torch.float32:
            return super()._conv_forward(features, weight, bias)
        was_contiguous = layout_of(features) == torch.contiguous_format
        # A picture may come from another network, which knows nothing of this one's layout.
        if was_contiguous and (self.keeps_layout or self.in_channels == 3):
            features = _with_contiguous_gradient(features)
        # cuDNN's tensor cores and oneDNN's vectors run along the channels, and would convert at every layer.
        is_native = torch.is_autocast_enabled("cuda") if features.is_cuda else features.is_cpu
        if is_native and not self.keeps_layout and self.out_channels >= _LANES and self.in_channels > 1:
            features = features.contiguous(memory_format=torch.channels_last)
        output = _ALGORITHMS[self._algorithm(features, weight)](self, features, weight, bias)
        return output.contiguous() if was_contiguous and self.keeps_layout else output

    def _algorithm(self, features: Tensor, weight: Tensor) -> str:
        if not features.is_cpu or self.stride != (1, 1) or self.dilation != (1, 1) or self.groups != 1:
            return "direct"
        is_mixed, channels = torch.is_autocast_enabled("cpu"), min(self.in_channels, self.out_channels)
        pixels = features.numel() // self.in_channels
        if self.kernel_size == (3, 3) and channels >= _LANES:
            shortcut, is_likely = "winograd", channels >= 64 and pixels >= 512 and not is_mixed
        elif self.out_channels <= 3 and self.kernel_size[1] > 1:
            shortcut, is_likely = "columns", self.in_channels >= 32 and self.kernel_size[1] >= 5
        else:
            return "direct"
        # Sizes within a factor of two share their choice.
        pixels = 2 ** round(math.log2(max(1, min(pixels, max(_MOST_TIMED // weight.numel(), 4096)))))
        needs = [torch.is_grad_enabled() and tensor.requires_grad for tensor in (features, weight)]
        layout = layout_of(features)
        task = (
            f"{type(self).__name__} {list(weight.shape)}, {self.padding_mode}, {pixels} pixels, {layout}, "
            f"mixed {is_mixed}, gradients {needs}"
        )
        trial = partial(self._try, pixels, layout, needs) if pixels * weight.numel() >= _LEAST_TIMED else None
        return choose(task, ("direct", shortcut), guess=shortcut if is_likely and trial else "direct", trial=trial)

    def _try(self, pixels: int, layout: torch.memory_format, needs: list[bool], algorithm: str) -> None:
        side = max(*self.kernel_size, 2 ** (pixels.bit_length() // 2))
        shape = 1, self.in_channels, max(*self.kernel_size, pixels // side), side
        inputs = torch.empty(shape, memory_format=layout).fill_(1), torch.ones(self.weight.shape)
        wanted = [tensor.requires_grad_() for tensor, is_needed in zip(inputs, needs, strict=True) if is_needed]
        output = _ALGORITHMS[algorithm](self, *inputs, None)
        output = output.contiguous(memory_format=layout) if self.keeps_layout else output
        if wanted:
            torch.autograd.grad(output, wanted, output.detach())


class FastEqualisedConv(EqualisedConv, FastConv2d):
    pass


class LayoutKeepingConv2d(FastConv2d):
    """For any network, which may call `view` on a map, or a function that mishandles a channels-last gradient."""

    keeps_layout = True


class LayoutKeepingEqualisedConv(EqualisedConv, LayoutKeepingConv2d):
    pass


def _with_contiguous_gradient(features: Tensor) -> Tensor:
    if features.requires_grad and torch.is_grad_enabled():
        features = features.view_as(features)
        features.register_hook(lambda gradient: gradient.contiguous())
    return features


def _padded(layer: nn.Conv2d, features: Tensor) -> Tensor:
    return pad(features, layer._reversed_padding_repeated_twice, layer.padding_mode)


def _directly(layer: nn.Conv2d, features: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if features.is_cpu and torch.is_autocast_enabled("cpu"):
        # Before padding, which then moves half the bytes; and oneDNN would lay the weight out again for the gradient.
        features = features.to(torch.get_autocast_dtype("cpu"))
        weight = weight.to(features.dtype).contiguous(memory_format=layout_of(features))
    if layer.padding_mode == "zeros":
        return nn.Conv2d._conv_forward(layer, features, weight, bias)
    return functional.conv2d(_padded(layer, features), weight, bias, layer.stride, 0, layer.dilation, layer.groups)


def _by_winograd(layer: nn.Conv2d, features: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    # Its transforms would magnify the rounding of bfloat16.
    with torch.autocast("cpu", enabled=False):
        return winograd.convolve(
            features.float(), weight, bias, layer._reversed_padding_repeated_twice, layer.padding_mode
        )


def _by_columns(layer: nn.Conv2d, features: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Three output channels leave most vector lanes idle, so each column of the kernel gets channels of its own."""
    padded, columns = _padded(layer, features), weight.shape[3]
    width = padded.shape[3] - columns + 1
    parts = functional.conv2d(padded, weight.movedim(3, 0).flatten(0, 1)[..., None]).float().contiguous()
    output = reduce(torch.add, (part[..., left : left + width] for left, part in enumerate(parts.chunk(columns, 1))))
    return output if bias is None else output + bias[:, None, None]


_ALGORITHMS: dict[str, Callable[[nn.Conv2d, Tensor, Tensor, Tensor | None], Tensor]] = {
    "direct": _directly,
    "winograd": _by_winograd,
    "columns": _by_columns,
}
