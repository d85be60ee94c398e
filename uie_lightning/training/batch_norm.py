"""Batch norms over the images of all processes, so that more devices do not change a recipe.

PyTorch's own run only on CUDA, and have no second derivative, which a critic's gradient penalty needs.
"""

import torch
from lightning.pytorch.plugins import LayerSync
from torch import Tensor, distributed, nn


class _SumOverProcesses(torch.autograd.Function):
    @staticmethod
    def forward(context: object, values: Tensor) -> Tensor:
        total = values.clone()
        distributed.all_reduce(total)
        return total

    @staticmethod
    def backward(context: object, gradient: Tensor) -> Tensor:
        return _SumOverProcesses.apply(gradient.contiguous())


class SharedBatchNorm2d(nn.BatchNorm2d):
    def forward(self, features: Tensor) -> Tensor:
        if not self.training or not distributed.is_initialized():
            return super().forward(features)
        values = features.float()
        sums = _SumOverProcesses.apply(torch.cat([values.sum((0, 2, 3)), values.new_full((1,), values[:, 0].numel())]))
        count, mean = sums[-1].detach(), sums[:-1] / sums[-1].detach()
        centred = values - mean[:, None, None]
        variance = _SumOverProcesses.apply(centred.square().sum((0, 2, 3))) / count
        if self.running_mean is not None and self.running_var is not None and self.num_batches_tracked is not None:
            self.num_batches_tracked += 1
            share = 1 / int(self.num_batches_tracked) if self.momentum is None else self.momentum
            self.running_mean.lerp_(mean.detach(), share)
            self.running_var.lerp_(variance.detach() * count / (count - 1), share)
        output = centred * (variance + self.eps).rsqrt()[:, None, None]
        if self.affine:
            output = output * self.weight[:, None, None] + self.bias[:, None, None]
        return output.to(features.dtype)


class SharedBatchNorms(LayerSync):
    """Lightning applies this only where there are several processes."""

    def apply(self, model: nn.Module) -> nn.Module:
        return _recast(model, nn.BatchNorm2d, SharedBatchNorm2d)

    def revert(self, model: nn.Module) -> nn.Module:
        return _recast(model, SharedBatchNorm2d, nn.BatchNorm2d)


def _recast(model: nn.Module, old: type[nn.Module], new: type[nn.Module]) -> nn.Module:
    for layer in model.modules():
        if type(layer) is old:
            layer.__class__ = new
    return model
