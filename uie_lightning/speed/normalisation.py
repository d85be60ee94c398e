"""Group and instance normalisation that keep channels-last maps so, with a gradient that is quick and right.

For a single image with a channels-last gradient, PyTorch's `instance_norm` on the CPU computes a wrong gradient.
"""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional


class FastGroupNorm(nn.GroupNorm):
    def forward(self, features: Tensor) -> Tensor:
        return _group_norm(features, self.num_groups, self.weight, self.bias, self.eps)


class SafeInstanceNorm(nn.InstanceNorm2d):
    def forward(self, features: Tensor) -> Tensor:
        if self.track_running_stats or features.ndim != 4:
            return super().forward(features)
        return _group_norm(features, features.shape[1], self.weight, self.bias, self.eps)


def _group_norm(features: Tensor, groups: int, weight: Tensor | None, bias: Tensor | None, eps: float) -> Tensor:
    if features.ndim == 4 and not features.is_contiguous() and not torch.compiler.is_compiling():
        if features.is_cuda:
            return by_moments(features, groups, weight, bias, eps)
        if features.is_cpu and groups == features.shape[1] and features.requires_grad and torch.is_grad_enabled():
            return _by_batch_norms(features, weight, bias, eps)
    return functional.group_norm(features, groups, weight, bias, eps)


def by_moments(features: Tensor, groups: int, weight: Tensor | None, bias: Tensor | None, eps: float) -> Tensor:
    """CUDA's `group_norm` would convert the map to channels-first."""
    features = features.float()
    moments = torch.var_mean(features.unflatten(1, (groups, -1)), (2, 3, 4), correction=0)
    variance, mean = (moment.repeat_interleave(features.shape[1] // groups, dim=1) for moment in moments)
    scale = (variance + eps).rsqrt() * (1 if weight is None else weight)
    shift = (0 if bias is None else bias) - mean * scale
    return (features * scale[..., None, None]).add_(shift[..., None, None])


def _by_batch_norms(features: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float) -> Tensor:
    """A batch norm of each image alone has a gradient several times faster."""
    normalise = partial(functional.batch_norm, weight=weight, bias=bias, training=True, eps=eps)
    output = torch.cat([normalise(image, None, None) for image in features.split(1)])
    # A fresh copy has the strides that the batch norm expects, whatever view the gradient came through.
    output.register_hook(lambda gradient: gradient.clone(memory_format=torch.channels_last))
    return output
