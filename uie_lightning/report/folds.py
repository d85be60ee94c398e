"""The folds of a cross-validation, joined into one run on the whole dataset."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from statistics import fmean

import pandas as pd

from uie_lightning.report.identity import grouped
from uie_lightning.report.quantities import COSTS
from uie_lightning.report.run_folders import Run, image_order, settings_text
from uie_lightning.results.files import summarise
from uie_lightning.results.table import printable


def pool_folds(runs: Sequence[Run], problems: list[str]) -> list[Run]:
    """Each image gets the score of the one model that was tested on it. Incomplete sets stay apart."""
    pooled: list[Run] = []
    for peers in grouped(runs, _cross_validation):
        # Of several tests of one fold's model, the training run comes last and stays.
        folds = {run.fold: run for run in sorted(peers, key=lambda run: not run.curves.empty) if run.fold}
        names = [image.name for run in folds.values() for image in run.images]
        own = all(run.results.get("own_split") or not run.is_trained for run in peers)
        if not folds or not own or len(set(names)) < len(names):
            # The folds' models on another test set are repeats, like seeds.
            pooled += peers
        elif len(folds) == (count := next(iter(folds)).count):
            pooled.append(_joined([folds[fold] for fold in sorted(folds, key=lambda fold: fold.number)]))
        else:
            pooled += peers
            method, dataset = (peers[0].results[key] for key in ("method", "dataset"))
            problems.append(printable(f"{method} on {dataset} has {len(folds)} of {count} folds, so none is pooled"))
    return pooled


def _cross_validation(run: Run) -> Hashable:
    if run.fold is None:
        return run
    recorded = {key: run.results.get(key) for key in ("method", "dataset", "trained_on", "seed", "protocol")}
    return settings_text(recorded), tuple(sorted(run.settings.items())), run.fold.count, run.fold.division


def _joined(folds: list[Run]) -> Run:
    first = folds[0]
    images = sorted((image for run in folds for image in run.images), key=image_order)

    def recorded(key: str) -> list:
        return [run.results[key] for run in folds if run.results.get(key) is not None]

    whole = summarise(images, protocol=first.results["protocol"])
    results = first.results | {key: whole[key] for key in ("image_count", "test_set", "input_scores")}
    results |= {cost.name: fmean(recorded(cost.name)) for cost in COSTS if recorded(cost.name)}
    results |= {
        "folds": len(folds),
        "weights": "+".join(recorded("weights")),
        "subset": any(recorded("subset")),
        "duplicates_in_training": sum(recorded("duplicates_in_training")),
        "fast_path": min(recorded("fast_path"), key=lambda state: not state.startswith("failed"), default=None),
    }
    return replace(
        first,
        label=", ".join(run.label for run in folds),
        results=results,
        images=images,
        curves=pd.concat(run.curves for run in folds).groupby(level=0).mean(),
        fold=None,
        origins={image.name: run for run in folds for image in run.images},
    )
