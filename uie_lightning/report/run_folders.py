"""Finds and reads the folders that a report is made from."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from uie_lightning.configs import flattened
from uie_lightning.errors import UserError
from uie_lightning.media.folders import IMAGE_SUFFIXES
from uie_lightning.metrics.results import ScoredImage, read_results
from uie_lightning.results.table import printable

_REQUIRED = {"method", "dataset", "test_set", "protocol"}
_PROVENANCE = ("seed", "split", "backbone", "hardware", "git_commit", "versions")
# The settings that make two runs different experiments rather than two seeds of one.
_EXPERIMENT_SETTING = re.compile(r"(model|recipe|loss|optim)\.|fast$|data\.batch_size$|trainer\.(max_|precision$)")


@dataclass(frozen=True, eq=False)
class Run:
    folder: Path
    # The folder, counted from the one the user named: a shared report should not reveal the rest of the path.
    label: str
    results: dict[str, Any]
    # Sorted by fingerprint, so that position i is the same picture in every run on the same test set.
    images: list[ScoredImage]
    settings: dict[str, str]
    # The logged values' means, one row an epoch.
    curves: pd.DataFrame

    @property
    def scores(self) -> pd.DataFrame:
        return pd.DataFrame([image.output.values for image in self.images])

    @property
    def input_scores(self) -> pd.DataFrame:
        return pd.DataFrame([image.input.values if image.input else {} for image in self.images])

    @property
    def provenance(self) -> str:
        return settings_text({key: self.results[key] for key in _PROVENANCE if self.results.get(key) is not None})

    def picture(self, role: str, position: int) -> Path | None:
        folder = (self.results.get("pictures") or {}).get(role)
        if folder is None:
            return None
        path = self.folder / folder / self.images[position].name
        # Files pair by stem, so an output's input may be of another format.
        suffixes = (path.suffix, *sorted(IMAGE_SUFFIXES), *map(str.upper, sorted(IMAGE_SUFFIXES)))
        return next(filter(Path.is_file, map(path.with_suffix, suffixes)), None)


def find_runs(folders: Sequence[Path]) -> tuple[list[Run], list[str]]:
    """Every finished run at or below `folders`, and a line for each thing that had to be left out."""
    found: dict[Path, str] = {}
    for root in folders:
        if not root.is_dir():
            raise UserError(f"{root} is not a folder; name run folders, sweep folders or folders from `uie score -o`")
        for parent, _, files in sorted(os.walk(root)):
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
    images.sort(key=lambda image: (image.fingerprint, Path(image.name).with_suffix("")))
    return Run(folder, label, results, images, _read_settings(folder / "config.yaml"), curves)


def _read_settings(path: Path) -> dict[str, str]:
    if not path.exists():
        return {}
    try:
        settings = flattened(yaml.safe_load(path.read_bytes()))
    except (yaml.YAMLError, AttributeError) as error:
        raise UserError("config.yaml is damaged") from error
    return {key: str(value) for key, value in settings.items() if _EXPERIMENT_SETTING.match(key) and "seed" not in key}


def _read_curves(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=float).groupby("epoch").mean() if path.exists() else pd.DataFrame()
