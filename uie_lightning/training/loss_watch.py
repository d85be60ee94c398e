"""Noticing a loss that is not finite, without waiting for the device at every step."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from uie_lightning.errors import UserError, name_some


class LossWatch:
    def __init__(self) -> None:
        self._terms: list[str] = []
        self._values: list[Tensor] = []
        self._images: list[Sequence[str]] = []

    def add(self, values: Mapping[str, Tensor], images: Sequence[str]) -> None:
        self._terms = list(values)
        self._values.append(torch.stack([value.detach().float() for value in values.values()]))
        self._images.append(images)

    def check(self, epoch: int) -> None:
        """Stop the run at the first fault since the last check. Call this before anything is saved."""
        values, images, self._values, self._images = self._values, self._images, [], []
        for finite, names in zip(torch.stack(values).isfinite().tolist() if values else [], images, strict=True):
            if not all(finite):
                faulty = [term for term, good in zip(self._terms, finite, strict=True) if not good and term != "loss"]
                raise UserError(
                    f"the {' and '.join(faulty) or 'total'} loss is not finite in epoch {epoch}, on "
                    f"{name_some(names)}. Earlier checkpoints are kept; try a lower optim.lr"
                )
