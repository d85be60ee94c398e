"""What a reader must know before quoting a figure."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from uie_lightning.errors import name_some
from uie_lightning.report.benchmarks import Benchmark
from uie_lightning.report.quantities import METRICS
from uie_lightning.results.table import counted, printable

_NAMES_SHOWN = 3


def cautions_about(benchmarks: Sequence[Benchmark]) -> Iterator[str]:
    for dataset, count in Counter(benchmark.dataset for benchmark in benchmarks).items():
        if count > 1:
            titles = ", ".join(b.title for b in benchmarks if b.dataset == dataset)
            yield f"{titles} differ in their test images or protocol, and are not ranked together."
    for benchmark in benchmarks:
        yield from (f"{benchmark.title}: {caution}." for caution in _about_data(benchmark))
        yield from (f"{benchmark.title}: {caution}." for caution in _about_undefined_scores(benchmark))


def _about_data(benchmark: Benchmark) -> Iterator[str]:
    if any(run.results.get("subset") for run in benchmark.runs):
        yield "only a part of the dataset was used, so the scores cannot be compared with published ones"
    if excluded := {name for run in benchmark.runs for name in run.results.get("excluded_as_trained_on") or ()}:
        yield f"{counted(len(excluded), 'image')} that a model was trained on had to be left out"
    leaks = {
        method.label: max(run.results.get("duplicates_in_training") or 0 for run in method.runs)
        for method in benchmark.methods
    }
    for count in sorted(set(leaks.values()) - {0}):
        labels = [label for label, own in leaks.items() if own == count]
        yield (
            f"the training data of {name_some(labels, _NAMES_SHOWN)} holds a duplicate of {count} of the "
            f"{counted(len(benchmark.names), 'test image')}, which flatters the scores"
        )


def _about_undefined_scores(benchmark: Benchmark) -> Iterator[str]:
    for metric in METRICS:
        cases: dict[str, list[tuple[str, int]]] = defaultdict(list)
        for method in benchmark.methods:
            for run in method.runs:
                for position, image in enumerate(run.images):
                    if reason := image.output.reasons.get(metric.name):
                        cases[printable(reason)].append((method.label, position))
        for reason, found in cases.items():
            labels = sorted({label for label, _ in found})
            names = sorted({benchmark.names[position] for _, position in found})
            images = "every image" if len(names) == len(benchmark.names) else name_some(names, _NAMES_SHOWN)
            methods = "" if len(labels) == len(benchmark.methods) else f" under {name_some(labels, _NAMES_SHOWN)}"
            yield f"{metric.title} is undefined for {images}{methods} ({reason})"
