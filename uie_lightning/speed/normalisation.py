"""Instance normalisation whose gradient is quick on the CPU."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional


class FastGroupNorm(nn.GroupNorm):
    """On channels-last maps, a batch norm of each image alone has a gradient several times faster."""

    def forward(self, features: Tensor) -> Tensor:
        suits = features.is_cpu and features.requires_grad and not features.is_contiguous()
        if not suits or self.num_groups != self.num_channels or torch.compiler.is_compiling():
            return super().forward(features)
        normalise = partial(functional.batch_norm, weight=self.weight, bias=self.bias, training=True, eps=self.eps)
        return torch.cat([normalise(image, None, None) for image in features.split(1)])
