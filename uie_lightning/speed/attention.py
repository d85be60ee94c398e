"""timm's window attention, fused on a GPU and taken a few windows at a time on the CPU.

With many small heads the scores are far larger than the map, and moving them through memory is most of the cost.
"""

from typing import Any

import torch
from timm.models.swin_transformer import WindowAttention
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

# The scores of one step take half a megabyte, which the second-level cache holds.
_SCORES_AT_ONCE = 131_072


class FastWindowAttention(WindowAttention):
    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        if x.is_cuda:
            return self.fused(x, mask)
        if not x.is_cpu or torch.compiler.is_compiling() or (self.training and self.attn_drop.p):
            return super().forward(x, mask)
        # 3 × windows × heads × features × pixels: with pixels last, vector lanes are full however small the heads.
        qkv = self.qkv(x).unflatten(2, (3, self.num_heads, -1)).permute(2, 0, 3, 4, 1).float().contiguous()
        with torch.autocast("cpu", enabled=False):
            attended = _Attention.apply(qkv[0] * self.scale, qkv[1], qkv[2], self._get_rel_pos_bias(), mask)
        return self.proj_drop(self.proj(attended.flatten(1, 2).mT.contiguous()))

    def fused(self, x: Tensor, mask: Tensor | None) -> Tensor:
        """The fused kernels take only heads whose width is a multiple of 8, and zeros add nothing to a score."""
        qkv = self.qkv(x).unflatten(2, (3, self.num_heads, -1))
        width, bias = qkv.shape[-1], self._get_rel_pos_bias()
        query, key, value = (functional.pad(qkv, (0, -width % 8)) if width % 8 else qkv).permute(2, 0, 3, 1, 4)
        if mask is not None:
            bias = (bias + mask[:, None]).repeat(len(x) // len(mask), 1, 1, 1)
        dropout = self.attn_drop.p if self.training else 0.0
        attended = functional.scaled_dot_product_attention(query, key, value, bias, dropout, scale=self.scale)
        return self.proj_drop(self.proj(attended[..., :width].transpose(1, 2).flatten(2)))


class _Attention(torch.autograd.Function):
    """The weights are computed again for the gradient, which is quicker than keeping them."""

    @staticmethod
    def forward(context: Any, query: Tensor, key: Tensor, value: Tensor, bias: Tensor, mask: Tensor | None) -> Tensor:
        context.steps = _steps(len(query), bias, mask)
        output = torch.empty_like(value)
        for windows, hidden in context.steps:
            torch.matmul(value[windows], _weights(query[windows], key[windows], bias, hidden).mT, out=output[windows])
        context.save_for_backward(query, key, value, bias, output)
        return output

    @staticmethod
    @once_differentiable
    @torch.autocast("cpu", enabled=False)
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        query, key, value, bias, output = context.saved_tensors
        gradient = gradient.contiguous()
        to_query, to_key, to_value = map(torch.empty_like, (query, key, value))
        to_bias = torch.zeros_like(bias)
        # The weighted mean that the gradient of a softmax takes away.
        mean = (gradient * output).sum(2)[..., None]
        for windows, hidden in context.steps:
            weights = _weights(query[windows], key[windows], bias, hidden)
            to_scores = (gradient[windows].mT @ value[windows]).sub_(mean[windows]).mul_(weights)
            torch.matmul(gradient[windows], weights, out=to_value[windows])
            torch.matmul(key[windows], to_scores.mT, out=to_query[windows])
            torch.matmul(query[windows], to_scores, out=to_key[windows])
            to_bias += to_scores.sum(0)
        return to_query, to_key, to_value, to_bias, None


def _steps(count: int, bias: Tensor, mask: Tensor | None) -> list[tuple[slice, Tensor | None]]:
    """The windows of each step, and their mask if any of them lies on the border."""
    size = max(1, _SCORES_AT_ONCE * torch.get_num_threads() // bias.numel())
    steps: list[tuple[slice, Tensor | None]] = []
    per_image = count if mask is None else len(mask)
    for top in range(0, per_image, size):
        hidden = None
        if mask is not None and mask[top : top + size].min() < 0:
            # timm's −100 gives weights so small that processors take a slow path for them.
            hidden = mask[top : top + size, None] * 1000
        steps += [
            (slice(first + top, first + min(top + size, per_image)), hidden) for first in range(0, count, per_image)
        ]
    return steps


def _weights(query: Tensor, key: Tensor, bias: Tensor, hidden: Tensor | None) -> Tensor:
    scores = (query.mT @ key).add_(bias)
    return (scores if hidden is None else scores.add_(hidden)).softmax(-1)
