"""Finds and reads the folders that a report is made from."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from uie_lightning.configs import flattened
from uie_lightning.errors import UserError
from uie_lightning.media.folders import IMAGE_SUFFIXES
from uie_lightning.metrics.results import ScoredImage, read_results
from uie_lightning.results.table import printable

_REQUIRED = {"method", "dataset", "test_set", "protocol"}
_PROVENANCE = ("seed", "trained_on", "split", "water", "backbone", "fast_path", "hardware", "git_commit", "versions")
# The settings that make two runs different experiments rather than two seeds of one.
_EXPERIMENT_SETTING = re.compile(r"(model|recipe|loss|optim)\.|fast$|data\.batch_size$|trainer\.(max_|precision$)")


@dataclass(frozen=True)
class Fold:
    number: int
    count: int
    # Only folds of one division of the dataset add up to it.
    division: tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class Run:
    folder: Path
    # The folder, counted from the one the user named: a shared report should not reveal the rest of the path.
    label: str
    results: dict[str, Any]
    # In `image_order`, so that position i is the same picture in every run on the same test set.
    images: list[ScoredImage]
    # How the model was trained. Empty where the folder does not say, as an evaluation's does not.
    settings: dict[str, str]
    # The logged values' means, one row an epoch.
    curves: pd.DataFrame
    fold: Fold | None = None
    # In a run pooled from folds: the fold's run that scored each image, by name.
    origins: dict[str, "Run"] = field(default_factory=dict)

    @cached_property
    def scores(self) -> pd.DataFrame:
        return pd.DataFrame([image.output.values for image in self.images])

    @cached_property
    def input_scores(self) -> pd.DataFrame:
        return pd.DataFrame([image.input.values if image.input else {} for image in self.images])

    @property
    def is_trained(self) -> bool:
        """True for a scored folder too, whose method may be anything."""
        return self.results.get("parameters") != 0

    @property
    def training_set(self) -> str | None:
        own = self.results["dataset"] if self.results.get("own_split") else None
        return (self.results.get("trained_on") or own) if self.is_trained else None

    @cached_property
    def seen(self) -> np.ndarray:
        """Whether the model was trained on each image."""
        return np.array([image.seen for image in self.images], dtype=bool)

    @property
    def seen_count(self) -> int | None:
        """None where the training images are unknown. Folders of release 0.1 have this count, but no `seen`."""
        count = self.results.get("duplicates_in_training") or 0
        return count if count or self.training_set or not self.is_trained else None

    @property
    def provenance(self) -> str:
        return settings_text({key: self.results[key] for key in _PROVENANCE if self.results.get(key) is not None})

    def picture(self, role: str, position: int) -> Path | None:
        name = self.images[position].name
        origin = self.origins.get(name, self)
        folder = (origin.results.get("pictures") or {}).get(role)
        if folder is None:
            return None
        path = origin.folder / folder / name
        # Files pair by stem, so an output's input may be of another format.
        suffixes = (path.suffix, ".png", *sorted(IMAGE_SUFFIXES), *map(str.upper, sorted(IMAGE_SUFFIXES)))
        return next(filter(Path.is_file, map(path.with_suffix, suffixes)), None)


def image_order(image: ScoredImage) -> tuple[str, Path]:
    return image.fingerprint, Path(image.name).with_suffix("")


def find_runs(folders: Sequence[Path]) -> tuple[list[Run], list[str]]:
    """Every finished run at or below `folders`, and a line for each thing that had to be left out."""
    found: dict[Path, str] = {}
    for root in folders:
        if not root.is_dir():
            raise UserError(f"{root} is not a folder; name run folders, sweep folders or folders from `uie score -o`")
        for parent, children, files in os.walk(root):
            # Runs that were superseded are kept in hidden folders.
            children[:] = sorted(child for child in children if not child.startswith("."))
            if {"results.json", "split.json"} & set(files):
                label = Path(root.resolve().name, Path(parent).relative_to(root)).as_posix()
                found.setdefault(Path(parent).resolve(), printable(label))

    runs: list[Run] = []
    problems: list[str] = []
    for folder, label in found.items():
        try:
            runs.append(_read_run(folder, label, problems))
        except UserError as error:
            problems.append(printable(f"Left out {label}: {str(error).replace(f'{folder}{os.sep}', '')}"))
    if not runs:
        cause = problems[0] if problems else "There is no results.json at or below it"
        raise UserError(f"No finished run in {', '.join(map(str, folders))}. {cause}")
    return runs, problems


def settings_text(settings: dict[str, Any]) -> str:
    return printable(", ".join(f"{key}={value}" for key, value in flattened(settings).items()))


def _read_run(folder: Path, label: str, problems: list[str]) -> Run:
    if not (folder / "results.json").exists():
        raise UserError("it has not finished")
    results, images = read_results(folder)
    if missing := _REQUIRED - results.keys():
        raise UserError(f"results.json lacks {', '.join(sorted(missing))}")
    try:
        curves = _read_curves(folder / "logs" / "metrics.csv")
    except (ValueError, KeyError):
        curves = pd.DataFrame()
        problems.append(f"No learning curve for {label}: logs/metrics.csv is empty or damaged")
    images.sort(key=image_order)
    config = _read_config(folder / "config.yaml")
    settings = {
        key: str(value)
        for key, value in config.items()
        if _EXPERIMENT_SETTING.match(key) and "seed" not in key and not config.get("checkpoint")
    }
    return Run(folder, label, _upgraded(results, config), images, settings, curves, _fold(config))


def _upgraded(results: dict[str, Any], config: dict[str, Any]) -> dict[str, Any]:
    """Release 0.1 put the training set into the label, and the water only into the config."""
    if "weights" in results or "own_split" not in results:
        return results
    recalled = "water" not in results and any(key.startswith("data.water.type1.") for key in config)
    added = {"water": "paper"} if recalled else {}
    method, separator, trained_on = results["method"].rpartition(" from ")
    if separator and not results["own_split"] and "trained_on" not in results:
        added |= {"method": method, "trained_on": trained_on}
    return results | added


def _fold(config: dict[str, Any]) -> Fold | None:
    if not config.get("data.folds"):
        return None
    division = (config.get("data.split"), config.get("data.split_seed"))
    return Fold(config.get("data.fold", 0), config["data.folds"], division)


def _read_config(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        return flattened(yaml.safe_load(path.read_bytes()))
    except (yaml.YAMLError, AttributeError) as error:
        raise UserError("config.yaml is damaged") from error


def _read_curves(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=float).groupby("epoch").mean() if path.exists() else pd.DataFrame()
