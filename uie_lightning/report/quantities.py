"""Which scores a report has, and how each cost is titled and printed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from uie_lightning.metrics.results import metrics_of
from uie_lightning.metrics.table import METRICS, Metric
from uie_lightning.results.table import printable


def recorded_metrics(results: Iterable[dict[str, Any]]) -> list[Metric]:
    """Those that any of the results.json files has: the project's in order of precedence, then outside ones."""
    found = {metric.name: metric for own in results for metric in metrics_of(own)}
    names = dict.fromkeys([*METRICS, *found])
    return [replace(found[name], title=printable(found[name].title)) for name in names if name in found]


def titled(metric: Metric) -> str:
    """With the unit, unless the user's own label has it."""
    return f"{metric.title} ({metric.unit})" if metric.unit not in metric.title else metric.title


def count_text(count: float) -> str:
    for unit, size in (("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if count >= size:
            return f"{count / size:.4g} {unit}"
    return f"{count:.0f}"


def duration_text(seconds: float) -> str:
    for unit, size in (("h", 3600), ("min", 60), ("s", 1)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1000:.3g} ms"


@dataclass(frozen=True)
class Cost:
    name: str
    title: str
    text: Callable[[float], str]
    # The counter sees convolutions and matrix products, which are little or none of a classical method's work.
    needs_weights: bool = False


INFERENCE_COSTS = (
    Cost("parameters", "Parameters", count_text),
    Cost("multiply_adds", "Multiply-adds", count_text, needs_weights=True),
    Cost("seconds_per_image", "Time per image", duration_text),
)
COSTS = (*INFERENCE_COSTS, Cost("train_seconds", "Training time", duration_text))
