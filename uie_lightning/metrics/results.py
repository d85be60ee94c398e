"""results.json and per_image.csv, the files that run folders and scored folders share."""

import csv
import hashlib
import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from uie_lightning.errors import UserError
from uie_lightning.imaging.atomic import atomic_path
from uie_lightning.metrics.names import FULL_REFERENCE, NO_REFERENCE

FORMAT_VERSION = 1
_INPUT = "input_"
_NOTE_SEPARATOR = " | "
# The apostrophe is here so that one which the name came with survives the round trip.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "'")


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


def write_results(
    folder: Path,
    images: Sequence[ScoredImage],
    *,
    method: str,
    dataset: str,
    protocol: dict[str, Any],
    details: dict[str, Any],
) -> dict[str, Any]:
    results = {"method": method, "dataset": dataset, **summarise(images, protocol=protocol), **details}
    write_per_image(folder / "per_image.csv", images)
    # Last, as its presence marks the folder as finished.
    with atomic_path(folder / "results.json") as temporary:
        temporary.write_text(json.dumps(results, indent=2) + "\n", encoding="utf-8")
    return results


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


def summarise(images: Sequence[ScoredImage], *, protocol: dict[str, Any]) -> dict[str, Any]:
    """The part of results.json that follows from the images."""
    fingerprints = "\n".join(sorted(image.fingerprint for image in images))
    groups = dict.fromkeys(image.group for image in images if image.group)
    return {
        "format_version": FORMAT_VERSION,
        "image_count": len(images),
        "test_set": hashlib.sha256(fingerprints.encode()).hexdigest()[:16],
        "protocol": protocol,
        **_output_and_input_means(images),
        "groups": {name: _output_and_input_means([i for i in images if i.group == name]) for name in groups},
        "undefined": _undefined_by_reason(images),
    }


def write_per_image(path: Path, images: Sequence[ScoredImage]) -> None:
    rows = [_row_from(image) for image in images]
    scores = dict.fromkeys(column for row in rows for column in row if column != "notes")
    write_csv(path, [*scores, "notes"], rows)


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[dict[str, Any]]) -> None:
    """Write the named columns, with text that a spreadsheet will not run and with NaN as an empty cell."""
    with (
        atomic_path(path) as temporary,
        temporary.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def spreadsheet_text(text: str) -> str:
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def _cell(value: Any) -> Any:
    if isinstance(value, float) and math.isnan(value):
        return None
    return spreadsheet_text(value) if isinstance(value, str) else value


def _output_and_input_means(images: Sequence[ScoredImage]) -> dict[str, Any]:
    inputs = [image.input for image in images if image.input]
    return {"scores": _means([image.output for image in images]), "input_scores": _means(inputs) or None}


def _means(scores: Sequence[ImageScores]) -> dict[str, dict[str, float | None]]:
    means = {}
    for metric in dict.fromkeys(metric for score in scores for metric in score.values):
        values = [score.values[metric] for score in scores if metric in score.values]
        defined = list(filter(math.isfinite, values))
        mean = fmean(defined) if defined else None
        means[metric] = {"mean": mean, "count": len(defined), "undefined": len(values) - len(defined)}
    return means


def _undefined_by_reason(images: Sequence[ScoredImage]) -> dict[str, dict[str, list[str]]]:
    names: dict[str, dict[str, list[str]]] = {}
    for image in images:
        for metric, reason in image.output.reasons.items():
            names.setdefault(metric, {}).setdefault(reason, []).append(image.name)
    return names


def _row_from(image: ScoredImage) -> dict[str, Any]:
    row: dict[str, Any] = {"name": image.name, "fingerprint": image.fingerprint, "group": image.group}
    notes = []
    for prefix, scores in (("", image.output), (_INPUT, image.input)):
        if scores:
            row |= {prefix + metric: value for metric, value in scores.values.items()}
            notes += [f"{prefix}{metric}: {reason}" for metric, reason in scores.reasons.items()]
    return row | {"notes": _NOTE_SEPARATOR.join(notes)}


def _image_from(row: dict[str, str]) -> ScoredImage:
    row = {column: cell.removeprefix("'") for column, cell in row.items()}
    notes = dict(note.partition(": ")[::2] for note in row["notes"].split(_NOTE_SEPARATOR))

    def scores(prefix: str) -> ImageScores:
        metrics = [metric for metric in FULL_REFERENCE + NO_REFERENCE if prefix + metric in row]
        values = {metric: float(row[prefix + metric] or "nan") for metric in metrics}
        return ImageScores(values, {metric: notes[prefix + metric] for metric in metrics if prefix + metric in notes})

    before = scores(_INPUT)
    return ScoredImage(
        row["name"], row["fingerprint"], row["group"] or None, scores(""), before if before.values else None
    )
