"""Writing results.json and per_image.csv, the files that run folders and scored folders share."""

import hashlib
import json
import math
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from uie_lightning.errors import UserError
from uie_lightning.media.atomic import atomic_path
from uie_lightning.media.csv_files import write_csv
from uie_lightning.metrics.results import FORMAT_VERSION, INPUT_PREFIX, NOTE_SEPARATOR, ImageScores, ScoredImage
from uie_lightning.metrics.table import METRICS, Metric

_DESCRIPTION = ("title", "higher_is_better", "digits", "needs", "definition")


def write_results(
    folder: Path,
    images: Sequence[ScoredImage],
    *,
    method: str,
    dataset: str,
    protocol: dict[str, Any],
    details: dict[str, Any],
    metrics: Sequence[Metric] = (),
) -> dict[str, Any]:
    results = {"method": method, "dataset": dataset, **summarise(images, protocol=protocol, metrics=metrics), **details}
    (folder / "results.json").unlink(missing_ok=True)
    write_per_image(folder / "per_image.csv", images)
    # Last, as its presence marks the folder as finished.
    with atomic_path(folder / "results.json") as temporary:
        temporary.write_text(json.dumps(results, indent=2) + "\n", encoding="utf-8")
    return results


def check_scored_folder(folder: Path) -> None:
    """Refuse a folder where `uie score` would replace anything but its own results."""
    if (folder / "config.yaml").exists():
        raise UserError(f"{folder} is a run folder, whose results would be lost; choose another folder for -o")
    marks = {"results.json": (b'"format_version"', b'"left_out"'), "per_image.csv": (b"name,fingerprint,group,",)}
    for name, own in marks.items():
        if (folder / name).exists() and not all(mark in (folder / name).read_bytes() for mark in own):
            raise UserError(f"{folder / name} was not written by `uie score`; choose another folder for -o")


def summarise(
    images: Sequence[ScoredImage], *, protocol: dict[str, Any], metrics: Sequence[Metric] = ()
) -> dict[str, Any]:
    """The part of results.json that follows from the images. Of `metrics`, those not in the table are described."""
    fingerprints = "\n".join(sorted(image.fingerprint for image in images))
    groups = dict.fromkeys(image.group for image in images if image.group)
    unseen = [image for image in images if not image.seen]
    return {
        "format_version": FORMAT_VERSION,
        "image_count": len(images),
        "test_set": hashlib.sha256(fingerprints.encode()).hexdigest()[:16],
        "protocol": protocol,
        "extra_metrics": {
            metric.name: {key: getattr(metric, key) for key in _DESCRIPTION}
            for metric in metrics
            if metric.name not in METRICS
        },
        **_output_and_input_means(images),
        "duplicates_in_training": len(images) - len(unseen),
        "unseen": _output_and_input_means(unseen) if 0 < len(unseen) < len(images) else None,
        "groups": {name: _output_and_input_means([i for i in images if i.group == name]) for name in groups},
        "undefined": _undefined_by_reason(images),
    }


def write_per_image(path: Path, images: Sequence[ScoredImage]) -> None:
    rows = [_row_from(image) for image in images]
    scores = dict.fromkeys(column for row in rows for column in row if column not in ("seen", "notes"))
    write_csv(path, [*scores, "seen", "notes"], rows)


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
    for prefix, scores in (("", image.output), (INPUT_PREFIX, image.input)):
        if scores:
            row |= {prefix + metric: value for metric, value in scores.values.items()}
            notes += [f"{prefix}{metric}: {reason}" for metric, reason in scores.reasons.items()]
    return row | {"seen": image.seen, "notes": NOTE_SEPARATOR.join(notes)}
