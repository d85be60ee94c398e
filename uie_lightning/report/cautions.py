"""What a reader must know before quoting a figure."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from uie_lightning.errors import name_some
from uie_lightning.report.benchmarks import Benchmark
from uie_lightning.report.identity import grouped
from uie_lightning.report.run_folders import Run
from uie_lightning.report.selection import Study
from uie_lightning.results.table import counted, printable

_NAMES_SHOWN = 3
_LEAKY_SPLITS = {"random": "a random split", "reference": "a split by reference", "listed": "a listed split"}


def cautions_about(study: Study) -> Iterator[str]:
    if study.shared_overrides:
        yield printable(f"Every trained method ran with {' '.join(study.shared_overrides)}.")
    for dataset, count in Counter(benchmark.dataset for benchmark in study.benchmarks).items():
        if count > 1:
            titles = ", ".join(b.title for b in study.benchmarks if b.dataset == dataset)
            yield f"{titles} differ in their test images or protocol, and are not ranked together."
    for benchmark in study.benchmarks:
        for about in (_about_data, _about_seen_images, _about_undefined_scores):
            yield from (f"{benchmark.title}: {caution}." for caution in about(benchmark))
    failures = {
        (method.label, printable(state.removeprefix("failed").strip(": .")))
        for benchmark in study.benchmarks
        for method in benchmark.methods
        for run in method.runs
        if (state := str(run.results.get("fast_path"))).startswith("failed")
    }
    for label, cause in sorted(failures):
        yield f"The fast path failed its check for {label} ({cause}), so the plain path was used."


def _about_data(benchmark: Benchmark) -> Iterator[str]:
    if any(run.results.get("subset") for run in benchmark.runs):
        yield "only a part of the dataset was used, so the scores cannot be compared with published ones"
    if excluded := {name for run in benchmark.runs for name in run.results.get("excluded_as_trained_on") or ()}:
        yield f"{counted(len(excluded), 'image')} that a model was trained on had to be left out"
    if any(run.results.get("water") == "paper" for run in benchmark.runs):
        yield "the coefficients of its water types are unverified: they were recalled, not checked against their source"
    for split, phrase in _LEAKY_SPLITS.items():
        if labels := _labels(benchmark, lambda run: _tested_split(run) == split):  # noqa: B023
            yield (
                f"{phrase} does not keep scenes apart, so other frames of a test scene may be in the training data of "
                f"{name_some(labels, _NAMES_SHOWN)} and flatter the scores; data.split=scene prevents this"
            )


def _labels(benchmark: Benchmark, holds: Callable[[Run], bool]) -> list[str]:
    return [method.label for method in benchmark.methods if any(map(holds, method.runs))]


def _tested_split(run: Run) -> str | None:
    """A training split says nothing about another dataset's images."""
    return run.results.get("split") if run.is_trained and run.results.get("own_split", True) else None


def _about_seen_images(benchmark: Benchmark) -> Iterator[str]:
    for methods in grouped(benchmark.leaked, lambda method: method.seen_text):
        caution = (
            f"the training data of {name_some((method.label for method in methods), _NAMES_SHOWN)} holds a duplicate "
            f"of {methods[0].seen_text} of the {counted(benchmark.image_count, 'test image')}, "
            "which flatters the scores"
        )
        if any(run.seen_count and not run.seen.any() for method in methods for run in method.runs):
            caution += "; the run does not record which, so evaluate its checkpoint again for the score on the others"
        yield caution


def _about_undefined_scores(benchmark: Benchmark) -> Iterator[str]:
    for metric in benchmark.wanted:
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
