"""Timing alternatives side by side, and the rows that `uie bench` prints."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import torch

Row = dict[str, Any]


def median_seconds(*calls: Callable[[], object], repeats: int = 5, warmups: int = 1) -> list[float]:
    """The median time of each call. The calls take turns, so that a busy spell slows them all alike."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(warmups + repeats):
        for call, taken in zip(calls, times, strict=True):
            start = time.perf_counter()
            call()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[warmups:]) for taken in times]


def comparison_row(
    name: str, value: float, *, baseline: str, baseline_value: float, unit: str = "s", **more: Any
) -> Row:
    """A row for a quantity of which less is better. `speedup` is the baseline's value over ours."""
    speedup = baseline_value / value if value else None
    row = {"name": name, "value": value, "unit": unit, "baseline": baseline, "baseline_value": baseline_value}
    return row | {"speedup": speedup} | more


def wait_for(device: torch.device) -> None:
    if device.type != "cpu":
        torch.accelerator.synchronize(device)


def device_megabytes(device: torch.device) -> float | None:
    """This process's peak on a CUDA device."""
    return torch.cuda.max_memory_allocated(device) / 1e6 if device.type == "cuda" else None


def compiled_graphs() -> int:
    """So far in this process."""
    return int(torch._dynamo.utils.counters["stats"]["unique_graphs"])
