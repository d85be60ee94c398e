"""Benchmarks, the only unit within which methods are compared, and their methods."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd

from uie_lightning.metrics.table import Metric
from uie_lightning.report.identity import comparable, into_methods, with_training_sets
from uie_lightning.report.quantities import Cost, recorded_metrics
from uie_lightning.report.run_folders import Run, settings_text
from uie_lightning.results.table import counted, printable

INPUT_LABEL = "Input (unchanged)"
_ACRONYMS = {"lsui", "uieb", "euvp", "u45", "c60"}


@dataclass(frozen=True, eq=False)
class Method:
    # What the runs call it, and what is shown, which the user may choose.
    name: str
    label: str
    runs: list[Run]
    # One images × metrics frame for each run, indexed by the images' positions in the run.
    scores: list[pd.DataFrame]
    # Rows are ordered by this, then by label.
    place: int = 0

    def per_image(self, metric: Metric) -> np.ndarray:
        """Runs × images, NaN where undefined. Runs that have no value at all for the metric are left out."""
        return self._arrays.get(metric.name, np.empty((0, len(self.scores[0]))))

    def run_means(self, metric: Metric) -> pd.Series:
        return pd.Series(np.nanmean(self.per_image(metric), axis=1), dtype=float)

    def mean(self, metric: Metric) -> float:
        return float(self.run_means(metric).mean())

    def undefined(self, metric: Metric) -> int:
        """How many images lack the score in at least one run."""
        return int(np.isnan(self.per_image(metric)).any(axis=0).sum())

    def worst_first(self, metric: Metric) -> pd.Series:
        """Each image's mean over the runs, indexed by its position."""
        return pd.DataFrame(self.per_image(metric)).mean().dropna().sort_values(ascending=metric.higher_is_better)

    def cost(self, cost: Cost) -> float:
        runs = [run for run in self.runs if run.is_trained or not cost.needs_weights]
        return float(pd.Series([run.results.get(cost.name) for run in runs], dtype=float).mean())

    def restricted(self, chosen: np.ndarray) -> "Method":
        return replace(self, scores=[frame[chosen] for frame in self.scores])

    @cached_property
    def seen_counts(self) -> list[int]:
        """How many of the images each run's model was trained on, for the runs where that is known."""
        return [
            run.seen_count if len(frame) == len(run.images) else int(run.seen[frame.index].sum())
            for run, frame in zip(self.runs, self.scores, strict=False)
            if run.seen_count is not None and (len(frame) == len(run.images) or run.seen_count == run.seen.sum())
        ]

    @property
    def seen_text(self) -> str:
        """Such as 17, or 15–17 where seeds differ."""
        ends = {min(self.seen_counts), max(self.seen_counts)} if self.seen_counts else set()
        return "–".join(map(str, sorted(ends)))

    def unseen_means(self, metric: Metric) -> pd.Series:
        """Each run's mean over the images that its model has not seen. Empty if none has seen any, or says which."""
        if not any(self.seen_counts) or any(run.seen_count and not run.seen.any() for run in self.runs):
            return pd.Series(dtype=float)
        pairs = [(run, frame) for run, frame in zip(self.runs, self.scores, strict=True) if metric.name in frame]
        means = [frame[metric.name][~run.seen[frame.index]].mean() for run, frame in pairs]
        return pd.Series(means, dtype=float).dropna()

    @cached_property
    def _arrays(self) -> dict[str, np.ndarray]:
        rows: dict[str, list[np.ndarray]] = {}
        for frame in self.scores:
            for name, values in zip(frame.columns, frame.to_numpy(np.float64).T, strict=True):
                if not np.isnan(values).all():
                    rows.setdefault(name, []).append(values)
        return {name: np.array(values) for name, values in rows.items()}


@dataclass(frozen=True, eq=False)
class Benchmark:
    """Methods scored on the same images under the same protocol."""

    title: str
    methods: list[Method]
    untouched: Method | None
    # The scores to show where they are defined. The first decides the leader and the worst cases.
    wanted: list[Metric]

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
    def image_count(self) -> int:
        return len(self.methods[0].scores[0])

    @property
    def description(self) -> str:
        images = counted(self.image_count, "image")
        if folds := sorted({run.results["folds"] for run in self.runs if "folds" in run.results}):
            images += f" pooled from {' or '.join(map(str, folds))} folds"
        text = f"{images}, test set {self.results['test_set'][:8]}, {settings_text(self.results['protocol'])}"
        sources = {method.label: method.runs[0].training_set for method in self.methods}
        known = sorted({source for source in sources.values() if source})
        if known == [self.results["dataset"]]:
            return text
        for source in known:
            labels = f" ({', '.join(label for label in sources if sources[label] == source)})" * (len(known) > 1)
            text += f"; trained on {_title(source)}{labels}"
        return text

    @cached_property
    def names(self) -> list[str]:
        return [printable(image.name) for image in self.runs[0].images]

    @cached_property
    def metrics(self) -> list[Metric]:
        return [metric for metric in self.wanted if any(method.per_image(metric).size for method in self.methods)]

    def ranking(self, metric: Metric) -> list[Method]:
        scored = [method for method in self.methods if not math.isnan(method.mean(metric))]
        return sorted(scored, key=lambda method: -metric.sign * method.mean(metric))

    @property
    def leaked(self) -> list[Method]:
        """The methods that were trained on some of the images."""
        return [method for method in self.methods if any(method.seen_counts)]

    def seen_note(self, metric: Metric) -> str:
        """How many images each method has seen, with its scores on all of them and on the others."""
        notes = []
        for method in self.leaked:
            note, unseen = f"{method.label} {method.seen_text}", method.unseen_means(metric)
            scores = f" ({metric.text(method.mean(metric))} / {metric.text(unseen.mean())})"
            notes.append(note if unseen.empty else note + scores)
        images = counted(self.image_count, "image")
        return (
            f"Seen in training, of {self.title}'s {images} ({metric.title} on all / on the unseen): {', '.join(notes)}."
        )

    @cached_property
    def seen(self) -> np.ndarray:
        """Whether any model is known to have seen each image."""
        return np.any([run.seen for run in self.runs], axis=0)

    @cached_property
    def unseen(self) -> "Benchmark | None":
        """The comparison on the images that no model has seen, where that is a part of them."""
        known = all(run.seen.sum() == (run.seen_count or 0) for run in self.runs)
        return self._part("unseen by all", ~self.seen) if known and self.seen.any() and not self.seen.all() else None

    @cached_property
    def groups(self) -> list["Benchmark"]:
        """The same comparison on each named part of the test set, such as U45's green third."""
        images = next((run.images for run in self.runs if run.results.get("groups")), [])
        membership = np.array([image.group or "" for image in images])
        return [self._part(printable(name), membership == name) for name in sorted(set(membership.tolist()) - {""})]

    def _part(self, title: str, chosen: np.ndarray) -> "Benchmark":
        untouched = self.untouched.restricted(chosen) if self.untouched else None
        return Benchmark(title, [method.restricted(chosen) for method in self.methods], untouched, self.wanted)


def arrange(runs: Sequence[Run]) -> list[Benchmark]:
    """The benchmarks among `runs`, by dataset. Several on one dataset are numbered, the largest first."""
    test_sets: list[list[Run]] = []
    for run in runs:
        peers = next((peers for peers in test_sets if all(comparable(run, peer) for peer in peers)), None)
        if peers is None:
            test_sets.append([run])
        else:
            peers.append(run)
    test_sets.sort(key=lambda peers: (_dataset_title(peers), -len(peers)))

    titles = [_dataset_title(peers) for peers in test_sets]
    benchmarks = []
    for position, (title, peers) in enumerate(zip(titles, with_training_sets(test_sets), strict=True)):
        if titles.count(title) > 1:
            title += f" ({titles[:position].count(title) + 1})"
        inputs = reduce(pd.DataFrame.combine_first, (run.input_scores for run in peers))
        untouched = None if inputs.empty else Method(INPUT_LABEL, INPUT_LABEL, [], [inputs])
        wanted = [metric for metric in recorded_metrics([run.results for run in peers]) if not metric.part_of]
        benchmarks.append(Benchmark(title, _methods(peers), untouched, wanted))
    return benchmarks


def _dataset_title(runs: Sequence[Run]) -> str:
    # A run folder knows its dataset. A scored folder, which has no seed, may only have guessed from a folder name.
    return _title(max(runs, key=lambda run: "seed" in run.results).results["dataset"])


def _title(dataset: str) -> str:
    return dataset.upper() if dataset.lower() in _ACRONYMS else printable(dataset)


def _methods(runs: Sequence[Run]) -> list[Method]:
    methods: dict[str, Method] = {}
    for label, seeds in into_methods(runs):
        while label in methods or label == INPUT_LABEL:
            label += "*"
        methods[label] = Method(label, label, seeds, [run.scores for run in seeds])
    return list(methods.values())
