"""Losses for the errors that people notice first, and that a mean squared error hardly counts."""

import torch
from torch import Tensor, nn

# Chasing less than this would only add noise to the gradient.
_UNSEEN_TINT = 0.015


class TintedWhites(nn.Module):
    """The colour error where the target is white, however small that part of the picture is."""

    def forward(self, output: Tensor, target: Tensor) -> Tensor:
        low, high = target.aminmax(dim=1, keepdim=True)
        weight = ((low - 0.7) / 0.1).clamp(0, 1) * (1 - (high - low) / 0.02).clamp_min(0)
        error = output - target
        tint = (error - error.mean(1, keepdim=True)).abs().mean(1, keepdim=True)
        return _mean_where((tint - _UNSEEN_TINT).relu(), weight, least=2)


class LiftedBlacks(nn.Module):
    """How far the output rises above the target where that is nearly black."""

    def forward(self, output: Tensor, target: Tensor) -> Tensor:
        weight = ((0.14 - target.mean(1, keepdim=True)) / 0.06).clamp(0, 1)
        return _mean_where((output - target).relu().mean(1, keepdim=True), weight, least=weight[0].numel() / 4)


class AddedViolet(nn.Module):
    """How much further red and blue both rise above green than they do in the target."""

    def forward(self, output: Tensor, target: Tensor) -> Tensor:
        added, allowed = (torch.minimum(image[:, 0], image[:, 2]) - image[:, 1] for image in (output, target))
        return (added - allowed.relu()).relu().mean()


def _mean_where(values: Tensor, weight: Tensor, *, least: float) -> Tensor:
    """`least` pixels of no error are added to each picture's own, so that a few cannot dominate."""
    return ((values * weight).sum((1, 2, 3)) / (weight.sum((1, 2, 3)) + least)).mean()
