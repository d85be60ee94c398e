"""Sorts runs into benchmarks, the only unit within which methods are compared, and seeds into methods."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from uie_lightning.report.quantities import METRICS, Metric
from uie_lightning.report.run_folders import Run, settings_text
from uie_lightning.results.table import counted, printable

INPUT_LABEL = "Input (unchanged)"
_ACRONYMS = {"lsui", "uieb", "euvp", "u45", "c60"}
_Item = TypeVar("_Item")


@dataclass(frozen=True, eq=False)
class Method:
    label: str
    runs: list[Run]
    # One images × metrics frame for each run.
    scores: list[pd.DataFrame]

    def per_image(self, metric: Metric) -> np.ndarray:
        """Runs × images, NaN where undefined. Runs that have no value at all for the metric are left out."""
        rows = [frame[metric.name] for frame in self.scores if metric.name in frame and frame[metric.name].count()]
        return np.array(rows, dtype=np.float64).reshape(len(rows), len(self.scores[0]))

    def run_means(self, metric: Metric) -> pd.Series:
        return pd.DataFrame(self.per_image(metric)).mean(axis=1)

    def mean(self, metric: Metric) -> float:
        return float(self.run_means(metric).mean())

    def undefined(self, metric: Metric) -> int:
        """How many images lack the score in at least one run."""
        return int(np.isnan(self.per_image(metric)).any(axis=0).sum())

    def worst_first(self, metric: Metric) -> pd.Series:
        """Each image's mean over the runs, indexed by its position."""
        return pd.DataFrame(self.per_image(metric)).mean().dropna().sort_values(ascending=metric.higher_is_better)

    def cost(self, name: str) -> float:
        return float(pd.Series([run.results.get(name) for run in self.runs], dtype=float).mean())

    def restricted(self, chosen: np.ndarray) -> "Method":
        return replace(self, scores=[frame[chosen] for frame in self.scores])


@dataclass(frozen=True, eq=False)
class Benchmark:
    """Methods scored on the same images under the same protocol."""

    title: str
    methods: list[Method]
    untouched: Method | None

    @property
    def runs(self) -> list[Run]:
        return [run for method in self.methods for run in method.runs]

    @property
    def rows(self) -> list[Method]:
        return [self.untouched, *self.methods] if self.untouched else self.methods

    @property
    def results(self) -> dict[str, Any]:
        """For the entries that all runs share: test_set, image_count and protocol."""
        return self.runs[0].results

    @property
    def dataset(self) -> str:
        return _dataset_title(self.runs).lower()

    @property
    def description(self) -> str:
        images = counted(self.results["image_count"], "image")
        return f"{images}, test set {self.results['test_set'][:8]}, {settings_text(self.results['protocol'])}"

    @cached_property
    def names(self) -> list[str]:
        return [printable(image.name) for image in self.runs[0].images]

    @cached_property
    def metrics(self) -> list[Metric]:
        return [metric for metric in METRICS if any(method.per_image(metric).size for method in self.methods)]

    def ranking(self, metric: Metric) -> list[Method]:
        scored = [method for method in self.methods if not math.isnan(method.mean(metric))]
        return sorted(scored, key=lambda method: -metric.sign * method.mean(metric))

    @cached_property
    def groups(self) -> list["Benchmark"]:
        """The same comparison on each named part of the test set, such as U45's green third."""
        images = next((run.images for run in self.runs if run.results.get("groups")), [])
        membership = np.array([image.group or "" for image in images])
        return [
            Benchmark(
                printable(name),
                [method.restricted(membership == name) for method in self.methods],
                self.untouched.restricted(membership == name) if self.untouched else None,
            )
            for name in sorted(set(membership.tolist()) - {""})
        ]


def shorten_labels(runs: Sequence[Run]) -> tuple[list[Run], list[str]]:
    """Take the overrides that all trained methods share out of their labels, where they bury what differs."""
    labels = {run.results["method"] for run in runs if run.results.get("parameters")}
    if len(labels) < 2:
        return list(runs), []
    shared = sorted(word for word in set.intersection(*(set(label.split()[1:]) for label in labels)) if "=" in word)
    short = {label: " ".join(word for word in label.split() if word not in shared) for label in labels}
    methods = (short.get(run.results["method"], run.results["method"]) for run in runs)
    return [
        replace(run, results=run.results | {"method": method}) for run, method in zip(runs, methods, strict=True)
    ], shared


def arrange(runs: Sequence[Run]) -> list[Benchmark]:
    """The benchmarks among `runs`, by dataset. Several on one dataset are numbered, the largest first."""
    comparable: list[list[Run]] = []
    for run in runs:
        peers = next((peers for peers in comparable if all(_comparable(run, peer) for peer in peers)), None)
        if peers is None:
            comparable.append([run])
        else:
            peers.append(run)
    comparable.sort(key=lambda peers: (_dataset_title(peers), -len(peers)))

    titles = [_dataset_title(peers) for peers in comparable]
    benchmarks = []
    for position, (title, peers) in enumerate(zip(titles, comparable, strict=True)):
        if titles.count(title) > 1:
            title += f" ({titles[:position].count(title) + 1})"
        inputs = max((run.input_scores for run in peers), key=lambda frame: frame.count().sum())
        untouched = None if inputs.empty else Method(INPUT_LABEL, [], [inputs])
        benchmarks.append(Benchmark(title, _methods(peers), untouched))
    return benchmarks


def _dataset_title(runs: Sequence[Run]) -> str:
    # A run folder knows its dataset. A scored folder, which has no seed, may only have guessed from a folder name.
    name = printable(max(runs, key=lambda run: "seed" in run.results).results["dataset"])
    return name.upper() if name.lower() in _ACRONYMS else name


def _comparable(run: Run, other: Run) -> bool:
    if any(run.results[key] != other.results[key] for key in ("test_set", "protocol")):
        return False
    # Fingerprints cover only the references. Other inputs, such as other synthetic water, show in the inputs' PSNR.
    first, second = (((r.results.get("input_scores") or {}).get("psnr") or {}).get("mean") for r in (run, other))
    return first is None or second is None or math.isclose(first, second, abs_tol=0.01)


def _methods(runs: Sequence[Run]) -> list[Method]:
    labelled: list[tuple[str, list[Run]]] = []
    for namesakes in _grouped(runs, lambda run: run.results["method"]):
        # Evaluating a checkpoint on its own test set repeats the training run's scores, and is not another seed.
        repeats = _grouped(namesakes, lambda run: (run.results.get("seed"), _rounded_means(run)))
        distinct = [max(same, key=lambda run: len(run.curves)) for same in repeats]
        differing = _differing_settings(distinct)
        for seeds in _grouped(distinct, lambda run: tuple(map(run.settings.get, differing))):  # noqa: B023
            own = [f"{key}={seeds[0].settings[key]}" for key in differing if key in seeds[0].settings]
            label = printable(" ".join([seeds[0].results["method"], *own]))
            uses = Counter(run.results.get("seed") for run in seeds)
            if len(seeds) > 1 and (None in uses or max(uses.values()) > 1):
                labelled += [(f"{label} [{run.label}]", [run]) for run in seeds]
            else:
                labelled.append((label, seeds))

    methods: dict[str, Method] = {}
    for label, seeds in sorted(labelled, key=lambda pair: pair[0]):
        while label in methods or label == INPUT_LABEL:
            label += "*"
        methods[label] = Method(label, seeds, [run.scores for run in seeds])
    return list(methods.values())


def _rounded_means(run: Run) -> tuple[float, ...]:
    return tuple(run.scores.mean().dropna().round(5))


def _differing_settings(runs: Sequence[Run]) -> list[str]:
    """One setting for each way in which the runs fall apart: the others merely interpolate from it."""
    keys = sorted({key for run in runs for key in run.settings}, key=lambda key: (len(key), key))
    splits = {key: tuple(pd.factorize(pd.Series([run.settings.get(key, "") for run in runs]))[0]) for key in keys}
    return [same[0] for same in _grouped(keys, splits.get) if any(splits[same[0]])]


def _grouped(items: Iterable[_Item], key: Callable[[_Item], Hashable]) -> list[list[_Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())
