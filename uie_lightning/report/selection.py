"""From folders to the methods, test sets and scores that the user chose, in their order and under their labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from uie_lightning.errors import UserError, name_some
from uie_lightning.report.benchmarks import INPUT_LABEL, Benchmark, arrange
from uie_lightning.report.folds import pool_folds
from uie_lightning.report.identity import identify
from uie_lightning.report.quantities import COSTS, Cost, recorded_metrics
from uie_lightning.report.run_folders import find_runs
from uie_lightning.results.table import printable

INPUT = "input"
_CHOICES_SHOWN = 40


@dataclass(frozen=True)
class Study:
    benchmarks: list[Benchmark]
    # Those among the chosen scores.
    costs: list[Cost]
    shared_overrides: list[str]
    # A line for each thing that had to be left out.
    problems: list[str]


def load_study(
    folders: Sequence[Path],
    *,
    methods: Sequence[str] = (),
    datasets: Sequence[str] = (),
    scores: Sequence[str] = (),
    always_input: bool = False,
) -> Study:
    """Each choice is NAME or NAME=LABEL. Choosing none of a kind takes all."""
    runs, problems = find_runs(folders)
    runs, shared_overrides = identify(runs)
    benchmarks = arrange(pool_folds(runs, problems))
    costs: list[Cost] = []
    if datasets:
        by_title = {benchmark.title: benchmark for benchmark in benchmarks}
        chosen = _choose(datasets, by_title, "test set")
        benchmarks = [replace(by_title[name], title=label or name) for name, label in chosen.items()]
    if methods:
        benchmarks = _with_methods(benchmarks, methods, always_input)
    if scores:
        benchmarks, costs = _with_scores(benchmarks, scores)

    scored = [benchmark for benchmark in benchmarks if benchmark.metrics]
    if not scored:
        labels = name_some(run.label for benchmark in benchmarks for run in benchmark.runs)
        raise UserError(f"No score is defined in {labels}; see the notes in per_image.csv")
    if datasets or not (methods or scores):
        cause = "it has no chosen method with a chosen score" if methods or scores else "none of its scores is defined"
        problems += [f"Left out {benchmark.title}: {cause}" for benchmark in benchmarks if not benchmark.metrics]
    return Study(scored, costs, shared_overrides, problems)


def unknown(kind: str, name: str, names: Iterable[str]) -> UserError:
    return UserError(f"No {kind} is called {name!r}; choose from {name_some(map(repr, names), _CHOICES_SHOWN)}")


def _choose(choices: Sequence[str], names: Iterable[str], kind: str) -> dict[str, str]:
    """Names in the order chosen, each with its label or ""."""
    names = list(names)
    chosen: dict[str, str] = {}
    for choice in choices:
        # Names hold "=" themselves, as `pcafa agsm=false` does, so the longest that fits is meant.
        splits = [(choice, ""), *((choice[:i], choice[i + 1 :]) for i in range(len(choice))[::-1] if choice[i] == "=")]
        found = (
            (name, printable(label.strip()))
            for text, label in splits
            for fold in (str, str.casefold)
            for name in names
            if fold(name) == fold(text.strip())
        )
        name, label = next(found, (None, ""))
        if name is None:
            raise unknown(kind, choice, names)
        if name in chosen:
            raise UserError(f"The {kind} {name!r} is chosen twice")
        chosen[name] = label
    return chosen


def _with_methods(benchmarks: list[Benchmark], choices: Sequence[str], always_input: bool) -> list[Benchmark]:
    names = sorted({method.name for benchmark in benchmarks for method in benchmark.methods})
    input_name = INPUT_LABEL if INPUT in names else INPUT
    chosen = _choose(choices, [*names, input_name], "method")
    if list(chosen) == [input_name]:
        raise UserError("Choose a method beside the input")
    narrowed = []
    for benchmark in benchmarks:
        own = {method.name: method for method in benchmark.methods}
        methods = [
            replace(own[name], label=label or name, place=place)
            for place, (name, label) in enumerate(chosen.items())
            if name in own
        ]
        untouched = benchmark.untouched if always_input or input_name in chosen else None
        untouched = untouched and replace(untouched, label=chosen.get(input_name) or INPUT_LABEL)
        narrowed.append(replace(benchmark, methods=methods, untouched=untouched))
        labels = [method.label for method in narrowed[-1].rows]
        if repeated := [label for label in labels if labels.count(label) > 1]:
            raise UserError(f"Two methods on {benchmark.title} have the label {repeated[0]!r}")
    return narrowed


def _with_scores(benchmarks: list[Benchmark], choices: Sequence[str]) -> tuple[list[Benchmark], list[Cost]]:
    recorded = recorded_metrics([run.results for benchmark in benchmarks for run in benchmark.runs])
    metrics = {metric.name: metric for b in benchmarks for metric in replace(b, wanted=recorded).metrics}
    costs = {cost.name: cost for cost in COSTS}
    chosen = _choose(choices, [*metrics, *costs], "score")
    wanted = [replace(metrics[n], title=label or metrics[n].title) for n, label in chosen.items() if n in metrics]
    return (
        [replace(benchmark, wanted=wanted or benchmark.wanted) for benchmark in benchmarks],
        [
            replace(costs[name], title=label or costs[name].title)
            for name, label in chosen.items()
            if name not in metrics
        ],
    )
