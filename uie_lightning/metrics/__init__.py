"""Image quality scores. The torchmetrics classes load on first use, so that reading results needs no torch."""

from importlib import import_module
from typing import Any

from uie_lightning.metrics.table import FULL_REFERENCE, METRICS, NO_REFERENCE

_CLASSES = {METRICS[name].title: METRICS[name] for name in FULL_REFERENCE + NO_REFERENCE}
__all__ = list(_CLASSES)


def __getattr__(name: str) -> Any:
    if name not in _CLASSES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return globals().setdefault(name, import_module(f"{__name__}.modules").class_of(_CLASSES[name]))
