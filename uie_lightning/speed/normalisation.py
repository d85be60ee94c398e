"""Instance normalisation whose gradient is quick, and right, on channels-last maps.

For a single image with a channels-last gradient, PyTorch's `instance_norm` on the CPU computes a wrong gradient.
"""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional


class FastGroupNorm(nn.GroupNorm):
    def forward(self, features: Tensor) -> Tensor:
        learns = features.requires_grad and torch.is_grad_enabled()
        suits = (features.is_cuda or (features.is_cpu and learns)) and not features.is_contiguous()
        if not suits or self.num_groups != self.num_channels or torch.compiler.is_compiling():
            return super().forward(features)
        # A batch norm of each image alone has a faster gradient on a CPU, and keeps the layout on CUDA.
        normalise = partial(functional.batch_norm, weight=self.weight, bias=self.bias, training=True, eps=self.eps)
        output = torch.cat([normalise(image, None, None) for image in features.split(1)])
        # A fresh copy has the strides that the batch norm expects, whatever view the gradient came through.
        if learns:
            output.register_hook(lambda gradient: gradient.clone(memory_format=torch.channels_last))
        return output


class SafeInstanceNorm(nn.InstanceNorm2d):
    def forward(self, features: Tensor) -> Tensor:
        if self.track_running_stats or features.ndim != 4:
            return super().forward(features)
        return functional.group_norm(features, features.shape[1], self.weight, self.bias, self.eps)
