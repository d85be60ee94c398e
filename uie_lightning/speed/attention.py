"""timm's window attention, fused on a GPU and taken a few windows at a time on the CPU.

With many small heads the scores are far larger than the map, and moving them through memory is most of the cost.
"""

import math
from collections.abc import Iterator
from typing import Any

import torch
from timm.models.swin_transformer import WindowAttention
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

# The scores of one step take half a megabyte, which the second-level cache holds.
_SCORES_AT_ONCE = 131_072
_LOG2_E = math.log2(math.e)

_Steps = list[tuple[slice, Tensor | None]]
"""The windows of each step, and their mask if any of them lies on the border."""


class FastWindowAttention(WindowAttention):
    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        if x.is_cuda:
            return self.fused(x, mask)
        if not x.is_cpu or torch.compiler.is_compiling() or (self.training and self.attn_drop.p):
            return super().forward(x, mask)
        # 3 × windows × heads × features × pixels: with pixels last, vector lanes are full however small the heads.
        qkv = self.qkv(x).unflatten(2, (3, self.num_heads, -1)).permute(2, 0, 3, 4, 1).contiguous().float()
        with torch.autocast("cpu", enabled=False):
            query, key, value = qkv.unbind()
            bias = self._get_rel_pos_bias().mT.contiguous() * _LOG2_E
            attended = _Attention.apply(query * (self.scale * _LOG2_E), key, value, bias, mask)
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
    """A softmax in base 2 over scores of keys × queries, as `exp2` is several times faster than `softmax`.

    A row of ones in a matrix product sums the weights, or takes a number from each query's scores, at no cost.
    The weights are computed again for the gradient, which is quicker than keeping them.
    """

    @staticmethod
    def forward(context: Any, query: Tensor, key: Tensor, value: Tensor, bias: Tensor, mask: Tensor | None) -> Tensor:
        context.steps = _steps(len(query), bias, mask)
        value = _with_row(value)
        sums, peaks = torch.empty_like(value), torch.empty_like(value[:, :, :1])
        for windows, scores in _scores(query, key, bias, context.steps):
            scores -= torch.amax(scores, 2, keepdim=True, out=peaks[windows])
            torch.matmul(value[windows], scores.exp2_(), out=sums[windows])
        output = sums[:, :, :-1] / sums[:, :, -1:]
        context.save_for_backward(query, key, value, bias, output, peaks.add_(sums[:, :, -1:].log2()))
        return output

    @staticmethod
    @once_differentiable
    @torch.autocast("cpu", enabled=False)
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        query, key, value, bias, output, log_totals = context.saved_tensors
        gradient = gradient.contiguous()
        to_query, to_key, to_value = map(torch.empty_like, (query, key, gradient))
        to_bias = torch.zeros_like(bias)
        # The gradient of a softmax takes away its weighted mean.
        centring = _with_row(gradient, -(gradient * output).sum(2, keepdim=True)).div_(_LOG2_E)
        for windows, scores in _scores(_with_row(query, -log_totals), _with_row(key), bias, context.steps):
            weights = scores.exp2_()
            torch.matmul(gradient[windows], weights.mT, out=to_value[windows])
            to_scores = weights.mul_(value[windows].mT @ centring[windows])
            torch.matmul(key[windows], to_scores, out=to_query[windows])
            torch.matmul(query[windows], to_scores.mT, out=to_key[windows])
            to_bias += to_scores.sum(0)
        return to_query, to_key, to_value, to_bias, None


def _with_row(features: Tensor, row: Tensor | None = None) -> Tensor:
    return torch.cat([features, torch.ones_like(features[:, :, :1]) if row is None else row], dim=2)


def _steps(count: int, bias: Tensor, mask: Tensor | None) -> _Steps:
    size = max(1, _SCORES_AT_ONCE * torch.get_num_threads() // bias.numel())
    per_image = count if mask is None else len(mask)
    steps: _Steps = []
    for top in range(0, per_image, size):
        hidden = None
        # A window lies on the border if its opposite corners are hidden from each other.
        if mask is not None and mask[top : top + size, 0, -1].any():
            hidden = mask[top : top + size, None].float()
        steps += [
            (slice(first + top, first + min(top + size, per_image)), hidden) for first in range(0, count, per_image)
        ]
    return steps


def _scores(query: Tensor, key: Tensor, bias: Tensor, steps: _Steps) -> Iterator[tuple[slice, Tensor]]:
    """Each step's scores overwrite those of the last, and so stay in the cache."""
    room, key = query.new_empty(len(query[steps[0][0]]), *bias.shape[1:]), key.mT
    for windows, hidden in steps:
        scores = torch.matmul(key[windows], query[windows], out=room[: windows.stop - windows.start]).add_(bias)
        # timm's −100 gives weights so small that processors take a slow path for them.
        yield windows, scores if hidden is None else scores.add_(hidden, alpha=1000)
