"""Every figure of the report at full precision, one a row, for the CSV file."""

from collections.abc import Iterator
from typing import Any

from uie_lightning.metrics.table import Metric
from uie_lightning.report.benchmarks import Benchmark, Method
from uie_lightning.report.differences import difference
from uie_lightning.report.published import PublishedTable
from uie_lightning.report.quantities import COSTS
from uie_lightning.report.run_folders import settings_text
from uie_lightning.results.table import printable

COLUMNS = (
    *("source", "dataset", "group", "method", "metric", "mean", "std", "runs", "images", "undefined"),
    *("baseline", "difference", "difference_low", "difference_high", "worst_image"),
    *(cost.name for cost in COSTS),
    *("test_set", "protocol", "trained_on", "seen", "unseen_mean", "unseen_std"),
)
SIGNATURE = ",".join(COLUMNS[:6])


def records(baselines: dict[Benchmark, Method | None], published: list[PublishedTable]) -> Iterator[dict[str, Any]]:
    for benchmark, baseline in baselines.items():
        common = {
            "source": "measured",
            "dataset": benchmark.title,
            "test_set": benchmark.results["test_set"],
            "protocol": settings_text(benchmark.results["protocol"]),
        }
        for method, metric in _scored(benchmark):
            record = common | _summary(method, metric) | {cost.name: method.cost(cost) for cost in COSTS}
            record["worst_image"] = benchmark.names[method.worst_first(metric).index[0]]
            if baseline and (change := difference(method, baseline, metric)):
                record |= {"baseline": baseline.label, "difference": change.mean}
                record |= {"difference_low": change.low, "difference_high": change.high}
            yield record
        for group in filter(None, [*benchmark.groups, benchmark.unseen]):
            yield from (common | {"group": group.title} | _summary(*pair) for pair in _scored(group))

    for table in published:
        for label, figures in table.rows.items():
            for (dataset, name), figure in figures.items():
                if dataset:
                    source = f"published: {table.source}"
                    yield {"source": source, "dataset": dataset, "method": label, "metric": name, "mean": figure}


def _scored(benchmark: Benchmark) -> list[tuple[Method, Metric]]:
    return [
        (method, metric) for method in benchmark.rows for metric in benchmark.metrics if method.per_image(metric).size
    ]


def _summary(method: Method, metric: Metric) -> dict[str, Any]:
    means, unseen = method.run_means(metric), method.unseen_means(metric)
    if method.seen_counts and not any(method.seen_counts):
        unseen = means
    return {
        "method": method.label,
        "metric": metric.name,
        "mean": float(means.mean()),
        "std": float(means.std()),
        "runs": len(means),
        "images": len(method.scores[0]),
        "undefined": method.undefined(metric),
        "trained_on": printable(method.runs[0].training_set or "") if method.runs else None,
        "seen": max(method.seen_counts, default=None),
        "unseen_mean": float(unseen.mean()),
        "unseen_std": float(unseen.std()),
    }
