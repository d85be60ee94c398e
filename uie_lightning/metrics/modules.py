"""The scores as torchmetrics metrics: the mean over images, leaving out and counting those that are undefined."""

from pathlib import Path
from typing import Any, ClassVar

import torch
import torchmetrics
from torch import Tensor

from uie_lightning.metrics.measure import Measure
from uie_lightning.metrics.table import Metric

# Sums of whole numbers do not depend on batch size or process count, and need no float64 on the device.
_STEPS_PER_UNIT = 2**32


def class_of(metric: Metric) -> type[torchmetrics.Metric]:
    """The class that `uie_lightning.metrics` offers under the metric's title."""
    base = _PairMean if metric.needs == "reference" else _ImageMean
    attributes = {"entry": metric, "higher_is_better": metric.higher_is_better, "__module__": __package__}
    return type(metric.title, (base,), attributes)


class _Mean(torchmetrics.Metric):
    is_differentiable = False
    full_state_update = False

    entry: ClassVar[Metric]
    total: Tensor
    count: Tensor
    undefined: Tensor

    def __init__(self, *, variant: str | None = None, params_dir: Path | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.measure = Measure(self.entry, variant=variant, params_dir=params_dir)
        for state in ("total", "count", "undefined"):
            self.add_state(state, torch.tensor(0), dist_reduce_fx="sum")

    def compute(self) -> Tensor:
        return self.total / (self.count * _STEPS_PER_UNIT)

    def _add(self, scores: Tensor) -> None:
        defined = scores.isfinite()
        self.total += (scores.where(defined, 0) * _STEPS_PER_UNIT).round().long().sum().to(self.device)
        self.count += defined.sum().to(self.device)
        self.undefined += (~defined).sum().to(self.device)


# A MetricCollection hands out its keyword arguments by these signatures.
class _ImageMean(_Mean):
    def update(self, preds: Tensor) -> None:
        self._add(self.measure(preds))


class _PairMean(_Mean):
    def update(self, preds: Tensor, target: Tensor) -> None:
        self._add(self.measure(preds, target))
