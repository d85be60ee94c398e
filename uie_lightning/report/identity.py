"""Which runs are one model or one method, whatever folder and label each has."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import pandas as pd

from uie_lightning.metrics.results import metrics_of
from uie_lightning.report.run_folders import Run
from uie_lightning.results.table import printable

_TRAINING_OVERRIDE = re.compile(r"(recipe|loss|optim|trainer|adversary|physics|data|fast)\b\S*=")
_Item = TypeVar("_Item")


def identify(runs: Sequence[Run]) -> tuple[list[Run], list[str]]:
    """Give each model one label wherever it was tested. Also returns the overrides taken out of all labels."""
    trainings = {run.folder: run for run in runs if run.settings}
    # The run that trained a checkpoint speaks for it.
    owners: dict[str, Run] = {}
    for run in sorted(runs, key=lambda run: (run.curves.empty, not run.settings)):
        if run.is_trained and run.results.get("weights"):
            owners.setdefault(run.results["weights"], run)

    def owner(run: Run) -> Run:
        if not run.curves.empty:
            # A change that made no difference to the weights is a result, and keeps its row.
            return run
        parent = trainings.get(run.folder.parent.parent) if run.folder.parent.name == "also" else None
        return parent or owners.get(run.results.get("weights", ""), run)

    return _without_shared_overrides([_as_model_of(run, owner(run)) for run in runs])


def comparable(run: Run, other: Run) -> bool:
    if any(run.results[key] != other.results[key] for key in ("test_set", "protocol")):
        return False
    ours, theirs = ({metric.name: metric.definition for metric in metrics_of(r.results)} for r in (run, other))
    if any(ours[name] != theirs[name] for name in ours.keys() & theirs.keys()):
        return False
    # Fingerprints cover only the references. Other inputs, such as other synthetic water, show in the inputs' PSNR.
    first, second = (((r.results.get("input_scores") or {}).get("psnr") or {}).get("mean") for r in (run, other))
    return first is None or second is None or math.isclose(first, second, abs_tol=0.01)


def with_training_sets(test_sets: Sequence[Sequence[Run]]) -> list[list[Run]]:
    """Add the training set to a label, on every test set, if it tells two models apart on any."""
    ambiguous = {
        namesakes[0].results["method"]
        for runs in test_sets
        for namesakes in grouped(runs, lambda run: run.results["method"])
        if len({run.training_set for run in namesakes}) > 1
    }
    return [
        [
            _with(run, method=f"{run.results['method']} from {run.training_set}")
            if run.results["method"] in ambiguous and run.training_set
            else run
            for run in runs
        ]
        for runs in test_sets
    ]


def into_methods(runs: Sequence[Run]) -> list[tuple[str, list[Run]]]:
    """Sort the runs of one test set into labelled methods, whose runs differ only in their seed or fold."""
    labelled: list[tuple[str, list[Run]]] = []
    for namesakes in grouped(runs, lambda run: run.results["method"]):
        distinct = _without_repeats(namesakes)
        differing = _differing_settings([run for run in distinct if run.settings])
        for seeds in grouped(distinct, lambda run: tuple(map(run.settings.get, differing))):  # noqa: B023
            own = [f"{key}={seeds[0].settings[key]}" for key in differing if key in seeds[0].settings]
            label = printable(" ".join([seeds[0].results["method"], *own]))
            uses = Counter((run.results.get("seed"), run.fold) for run in seeds)
            if len(seeds) > 1 and (any(seed is None for seed, _ in uses) or max(uses.values()) > 1):
                labelled += [(f"{label} [{run.label}]", [run]) for run in seeds]
            else:
                labelled.append((label, seeds))
    return sorted(labelled, key=lambda pair: pair[0])


def grouped(items: Iterable[_Item], key: Callable[[_Item], Hashable]) -> list[list[_Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _with(run: Run, **results: Any) -> Run:
    return replace(run, results=run.results | results)


def _as_model_of(run: Run, owner: Run) -> Run:
    run = replace(_with(run, method=owner.results["method"]), settings=owner.settings, fold=owner.fold)
    if run.is_trained:
        return _with(run, trained_on=owner.training_set or run.training_set)
    # A sweep hands its seeds and training settings to the methods without weights too, and they ignore them.
    words = [word for word in run.results["method"].split(" ") if not _TRAINING_OVERRIDE.match(word)]
    settings = {key: value for key, value in run.settings.items() if key.startswith("model.")}
    return replace(_with(run, method=" ".join(words), seed=None), settings=settings)


def _without_shared_overrides(runs: list[Run]) -> tuple[list[Run], list[str]]:
    """Overrides that all trained methods share would bury what differs."""
    labels = {run.results["method"] for run in runs if run.results.get("parameters")}
    if len(labels) < 2:
        return runs, []
    shared = sorted(word for word in set.intersection(*(set(label.split()[1:]) for label in labels)) if "=" in word)
    short = {label: " ".join(word for word in label.split() if word not in shared) for label in labels}
    return [_with(run, method=short.get(run.results["method"], run.results["method"])) for run in runs], shared


def _without_repeats(runs: Sequence[Run]) -> list[Run]:
    """Testing a model again is not another seed. Of its tests, the one with most to show stays."""
    kept: list[Run] = []
    for run in sorted(runs, key=lambda run: (run.curves.empty, -run.scores.shape[1])):
        if not any(_repeats(run, other) for other in kept):
            kept.append(run)
    return [run for run in runs if run in kept]


def _repeats(run: Run, other: Run) -> bool:
    if run.is_trained and run.results.get("weights") and other.results.get("weights"):
        return bool(run.results["weights"] == other.results["weights"])
    differences = (run.scores.mean() - other.scores.mean()).dropna().abs()
    same_seed = run.results.get("seed") == other.results.get("seed")
    return same_seed and not differences.empty and bool(differences.max() < 1e-5)


def _differing_settings(runs: Sequence[Run]) -> list[str]:
    """One setting for each way in which the runs fall apart: the others merely interpolate from it."""
    keys = sorted({key for run in runs for key in run.settings}, key=lambda key: (len(key), key))
    keys = [key for key in keys if len({run.settings.get(key, "") for run in runs}) > 1]
    splits = {key: tuple(pd.factorize(pd.Series([run.settings.get(key, "") for run in runs]))[0]) for key in keys}
    return [same[0] for same in grouped(keys, splits.get)]
