"""A weighted sum of named loss terms."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn


class WeightedLoss(nn.Module):
    def __init__(self, terms: Mapping[str, nn.Module], weights: Mapping[str, float]) -> None:
        super().__init__()
        self.terms = nn.ModuleDict(terms)
        self.weights = dict(weights)

    def forward(self, output: Tensor, target: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """The total, and each term before weighting."""
        values = {name: term(output.float(), target) for name, term in self.terms.items()}
        return torch.stack([self.weights[name] * value for name, value in values.items()]).sum(), values
