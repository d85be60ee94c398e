"""The checks, and the pictures that each one reads. Those that the data folder lacks are left out."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from uie_lightning.bench.trust import measures
from uie_lightning.bench.trust.measures import Correct
from uie_lightning.bench.trust.scenes import charts_under_water, subjects_on_black
from uie_lightning.data.image_files import read_pixels
from uie_lightning.enhance.pixels import limit_size
from uie_lightning.media.folders import IMAGE_SUFFIXES, find_files
from uie_lightning.metrics.patches import read_patches

_LONGEST_SIDE = 1024
_GENERATED = "generated"
_BOARDS = "squid_boards.csv"


@dataclass(frozen=True)
class Check:
    title: str
    limit: float
    measure: Callable[..., float | list[float]]
    """Of a correcting function and one case."""
    cases: Mapping[str, Sequence[tuple[Any, ...]]]
    """By the name of their set: a picture, and for charts and boards its patches."""


def trust_rows(models: Mapping[str, Correct], data: Path) -> Iterator[dict[str, Any]]:
    """A row for each check and set of pictures, with each model's mean and worst value. Lower is better."""
    for check in _checks(data):
        for pictures, cases in check.cases.items():
            results = {}
            for name, correct in models.items():
                measured = (value for case in cases for value in np.ravel(check.measure(correct, *case)).tolist())
                if values := list(filter(math.isfinite, measured)):
                    results[name] = {"mean": fmean(values), "worst": max(values)}
            yield {
                "check": check.title,
                "limit": check.limit,
                "pictures": pictures,
                "count": len(cases),
                "results": results,
            }


def picture_files(place: Path) -> list[Path]:
    return find_files(place, IMAGE_SUFFIXES) if place.is_dir() else [place] * place.is_file()


def read_picture(path: Path) -> np.ndarray:
    return limit_size(read_pixels(path), _LONGEST_SIDE)


def _checks(data: Path) -> list[Check]:
    read = cache(read_picture)

    def photos(*places: str) -> dict[str, list[tuple[Any, ...]]]:
        return {place: [(read(path),) for path in picture_files(data / place)] for place in places}

    marked = read_patches(data / _BOARDS) if (data / _BOARDS).is_file() else {}
    boards = [(read(path), marked[path.name]) for path in picture_files(data / "SQUID") if path.name in marked]
    dark = photos("cameras/dark-water.jpg", "transect", "OceanDark")
    on_black = {_GENERATED: [(picture,) for picture in subjects_on_black()]}
    return [
        Check("Lift of black, levels", 5, measures.black_lift, on_black | dark),
        Check("Change above water, CIEDE2000", 4, measures.change, photos("cameras/topside.jpg")),
        Check("Drift with exposure, a*b*", 4, measures.exposure_drift, photos("SQUID", "U45")),
        Check("White boards, degrees", 7, measures.patch_angles, {"SQUID": boards}),
        Check("Charts, CIEDE2000", 9, measures.patch_differences, {_GENERATED: list(charts_under_water())}),
        Check("New violet, % of pixels", 1, measures.new_violet, on_black | dark),
    ]
