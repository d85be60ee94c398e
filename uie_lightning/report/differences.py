"""Each method's difference from a baseline, with a paired bootstrap interval."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from uie_lightning.metrics.table import Metric
from uie_lightning.report.benchmarks import Benchmark, Method
from uie_lightning.report.selection import INPUT, unknown

RESAMPLES = 4000


@dataclass(frozen=True)
class Difference:
    mean: float
    low: float
    high: float

    def verdict(self, metric: Metric) -> str:
        if self.low <= 0 <= self.high:
            return "unclear"
        return "better" if self.low * metric.sign > 0 else "worse"

    def interval(self, metric: Metric) -> str:
        return f"[{metric.text(self.low, signed=True)}, {metric.text(self.high, signed=True)}]"


def paired_difference(scores: np.ndarray, baseline: np.ndarray, scenes: np.ndarray) -> Difference | None:
    """The mean of `scores` − `baseline` (each runs × images) and its 95% percentile interval.

    Images are resampled in pairs and each side's runs on their own, so the interval covers the luck of both the test
    set and the seeds. Images with the same entry in `scenes` are not independent, and are drawn together.
    Only images that every run defines count. With fewer than two scenes there is no interval.
    """
    shared = ~(np.isnan(scores).any(axis=0) | np.isnan(baseline).any(axis=0))
    distinct, scene_of_image = np.unique(scenes[shared], return_inverse=True)
    if not scores.size or not baseline.size or len(distinct) < 2:
        return None
    scene_weights = _resampling_weights(len(distinct), 0)
    image_counts = scene_weights @ np.bincount(scene_of_image)
    resampled = []
    for stream, side in enumerate((scores, baseline), start=1):
        scene_sums = np.stack([np.bincount(scene_of_image, run[shared]) for run in side], axis=1)
        run_weights = _resampling_weights(len(side), stream)
        resampled.append((scene_weights @ scene_sums * run_weights).sum(axis=1) / image_counts)
    low, high = np.percentile(resampled[0] - resampled[1], [2.5, 97.5])
    # Rounding keeps floating-point noise from making equal scores differ.
    mean, low, high = np.round([scores[:, shared].mean() - baseline[:, shared].mean(), low, high], 9) + 0.0
    return Difference(float(mean), float(low), float(high))


def difference(method: Method, baseline: Method | None, metric: Metric) -> Difference | None:
    if baseline is None or method is baseline:
        return None
    # Synthetic sets show one reference, and so one fingerprint, under several kinds of water.
    scenes = np.array([image.fingerprint for image in (method.runs or baseline.runs)[0].images])
    return paired_difference(method.per_image(metric), baseline.per_image(metric), scenes)


def find_method(benchmark: Benchmark, label: str) -> Method | None:
    """By the label that is shown, or else by the runs' own."""
    known = {INPUT: benchmark.untouched} | {method.name: method for method in benchmark.rows}
    return (known | {method.label: method for method in benchmark.rows}).get(label)


def require_method(benchmarks: Sequence[Benchmark], label: str) -> None:
    if not any(find_method(benchmark, label) for benchmark in benchmarks):
        raise unknown("method", label, sorted({m.label if m.runs else INPUT for b in benchmarks for m in b.rows}))


def choose_baseline(benchmark: Benchmark, wanted: str | None) -> Method | None:
    """The method asked for; else the full model of an ablation; else the leader, or the input for a lone method."""
    if wanted is not None and (method := find_method(benchmark, wanted)):
        return method
    if len(benchmark.methods) == 1:
        return benchmark.untouched
    # A variant's label is its full model's plus what changed. A part that is switched on is no change.
    words = {
        method: {word for word in method.name.split() if not word.lower().endswith("=true")}
        for method in benchmark.methods
    }
    variants = {method: sum(own < other for other in words.values()) for method, own in words.items()}
    if any(variants.values()):
        return max(variants, key=variants.__getitem__)
    return benchmark.ranking(benchmark.metrics[0])[0]


@lru_cache(maxsize=4)
def _resampling_weights(count: int, stream: int) -> np.ndarray:
    """RESAMPLES × count: each item's share of each resample. Seeded, so the same runs give the same report."""
    return np.random.default_rng(stream).multinomial(count, np.full(count, 1 / count), size=RESAMPLES) / count
