"""A weighted sum of named loss terms."""

from collections.abc import Mapping
from inspect import Parameter, signature
from typing import Any

import torch
from torch import Tensor, nn

from uie_lightning.errors import UserError


class WeightedLoss(nn.Module):
    """A term's `forward` takes the output and the target. It gets anything else that it names after them."""

    def __init__(self, terms: Mapping[str, nn.Module], weights: Mapping[str, float]) -> None:
        super().__init__()
        self.terms = nn.ModuleDict(terms)
        self.weights = dict(weights)
        self._wanted = {name: _further_arguments(term) for name, term in terms.items()}
        self.needs = {key for wanted in self._wanted.values() for key in wanted}

    def forward(self, output: Tensor, target: Tensor, **offered: Any) -> tuple[Tensor, dict[str, Tensor]]:
        """The total, and each term before weighting."""
        values = {name: term(output.float(), target, **self._given(name, offered)) for name, term in self.terms.items()}
        for name, value in values.items():
            if not isinstance(value, Tensor) or value.ndim:
                raise UserError(f"loss.{name} must return one number as a tensor, such as the mean over the batch")
        return torch.stack([self.weights[name] * value for name, value in values.items()]).sum(), values

    def _given(self, name: str, offered: dict[str, Any]) -> dict[str, Any]:
        present = {key: value for key, value in offered.items() if value is not None}
        for key, is_required in self._wanted[name].items():
            if is_required and key not in present:
                source = {"teacher": "set recipe.ema", "unlabelled": "set data.unlabelled"}
                advice = source.get(key, f"this run has only {', '.join(present)}")
                raise UserError(f"loss.{name} asks for {key}: {advice}")
        return {key: present[key] for key in self._wanted[name] if key in present}


def _further_arguments(term: nn.Module) -> dict[str, bool]:
    """Whether each is required."""
    further = list(signature(term.forward).parameters.values())[2:]
    named = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
    return {argument.name: argument.default is Parameter.empty for argument in further if argument.kind in named}
