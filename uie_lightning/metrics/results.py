"""An image's scores, and reading them back from a run folder or a scored folder."""

import csv
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from uie_lightning.errors import UserError
from uie_lightning.metrics.table import METRICS, Metric

FORMAT_VERSION = 1
INPUT_PREFIX = "input_"
NOTE_SEPARATOR = " | "
OTHER_COLUMNS = ("name", "fingerprint", "group", "seen", "notes")


@dataclass(frozen=True)
class ImageScores:
    """An undefined score is NaN in `values` and has an entry in `reasons`."""

    values: dict[str, float]
    reasons: dict[str, str]


@dataclass(frozen=True)
class ScoredImage:
    name: str
    fingerprint: str
    group: str | None
    output: ImageScores
    input: ImageScores | None
    seen: bool = False
    """Whether the model was trained or validated on a copy of this picture."""


def read_results(folder: Path) -> tuple[dict[str, Any], list[ScoredImage]]:
    """What `write_results` returned, and the images it was given."""
    path = folder / "results.json"
    try:
        results = json.loads(path.read_text(encoding="utf-8"))
        if results["format_version"] != FORMAT_VERSION:
            raise UserError(
                f"{path} has format version {results['format_version']}; this release reads {FORMAT_VERSION}"
            )
        count, names = results["image_count"], [metric.name for metric in metrics_of(results)]
        path = folder / "per_image.csv"
        with path.open(encoding="utf-8", errors="surrogateescape", newline="") as file:
            images = [_image_from(row, names) for row in csv.DictReader(file)]
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, AttributeError, csv.Error) as error:
        raise UserError(f"{path} is damaged or is not a results file ({type(error).__name__}: {error})") from error
    if len(images) != count:
        raise UserError(f"{path} lists {len(images)} images, but results.json counts {count}")
    return results, images


def metrics_of(results: dict[str, Any]) -> list[Metric]:
    """The metrics that a results.json has scores of: the table's in its order, then those from outside the package."""
    extra = [Metric(name, **described) for name, described in results.get("extra_metrics", {}).items()]
    return [metric for metric in (*METRICS.values(), *extra) if metric.name in results["scores"]]


def _image_from(row: dict[str, str], names: Sequence[str]) -> ScoredImage:
    row = {column: cell.removeprefix("'") for column, cell in row.items()}
    notes = dict(note.partition(": ")[::2] for note in row["notes"].split(NOTE_SEPARATOR))

    def scores(prefix: str) -> ImageScores:
        metrics = [metric for metric in names if prefix + metric in row]
        values = {metric: float(row[prefix + metric] or "nan") for metric in metrics}
        return ImageScores(values, {metric: notes[prefix + metric] for metric in metrics if prefix + metric in notes})

    before, seen = scores(INPUT_PREFIX), row.get("seen") == "True"
    return ScoredImage(
        row["name"], row["fingerprint"], row["group"] or None, scores(""), before if before.values else None, seen
    )
