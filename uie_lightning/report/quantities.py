"""How each score and each cost is titled and printed."""

from collections.abc import Callable
from dataclasses import dataclass

from uie_lightning.metrics import table
from uie_lightning.metrics.table import Metric as Metric

METRICS = tuple(metric for metric in table.METRICS.values() if not metric.part_of)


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


INFERENCE_COSTS = (
    Cost("parameters", "Parameters", count_text),
    Cost("multiply_adds", "Multiply-adds", count_text),
    Cost("seconds_per_image", "Time per image", duration_text),
)
COSTS = (*INFERENCE_COSTS, Cost("train_seconds", "Training time", duration_text))
