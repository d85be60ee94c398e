"""An image's scores, and reading them back from a run folder or a scored folder."""

import csv
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from uie_lightning.errors import UserError
from uie_lightning.metrics.names import FULL_REFERENCE, NO_REFERENCE

FORMAT_VERSION = 1
INPUT_PREFIX = "input_"
NOTE_SEPARATOR = " | "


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
        count = results["image_count"]
        path = folder / "per_image.csv"
        with path.open(encoding="utf-8", errors="surrogateescape", newline="") as file:
            images = [_image_from(row) for row in csv.DictReader(file)]
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, AttributeError, csv.Error) as error:
        raise UserError(f"{path} is damaged or is not a results file ({type(error).__name__}: {error})") from error
    if len(images) != count:
        raise UserError(f"{path} lists {len(images)} images, but results.json counts {count}")
    return results, images


def _image_from(row: dict[str, str]) -> ScoredImage:
    row = {column: cell.removeprefix("'") for column, cell in row.items()}
    notes = dict(note.partition(": ")[::2] for note in row["notes"].split(NOTE_SEPARATOR))

    def scores(prefix: str) -> ImageScores:
        metrics = [metric for metric in FULL_REFERENCE + NO_REFERENCE if prefix + metric in row]
        values = {metric: float(row[prefix + metric] or "nan") for metric in metrics}
        return ImageScores(values, {metric: notes[prefix + metric] for metric in metrics if prefix + metric in notes})

    before, seen = scores(INPUT_PREFIX), row.get("seen") == "True"
    return ScoredImage(
        row["name"], row["fingerprint"], row["group"] or None, scores(""), before if before.values else None, seen
    )
