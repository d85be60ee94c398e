"""Chooses the gallery's images and packs their pictures and scores for the page."""

import base64
import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image

from uie_lightning.errors import UserError
from uie_lightning.media.photo import to_8_bit
from uie_lightning.media.photo_reader import read_photo
from uie_lightning.media.profiles import to_srgb
from uie_lightning.metrics.results import ImageScores
from uie_lightning.report.benchmarks import Benchmark
from uie_lightning.report.run_folders import Run
from uie_lightning.results.table import counted, printable

LONGEST_SIDE = 640
_QUALITY = 85
# Each holds a whole photo while it shrinks it.
_THREADS = 4


@dataclass(frozen=True)
class _Source:
    """What can stand on one side of a slider."""

    label: str
    scores: Sequence[ImageScores | None]
    files: dict[int, Path]


class Gallery:
    """`data` has one entry a benchmark, which refers to `pictures` (WebP in base 64) by position."""

    def __init__(self, *, benchmarks: Sequence[Benchmark], image_count: int) -> None:
        self.pictures: list[str] = []
        self.problems: list[str] = []
        self.data = [self._describe(benchmark, _choose_images(benchmark, image_count)) for benchmark in benchmarks]

    def _describe(self, benchmark: Benchmark, chosen: list[int]) -> dict[str, Any]:
        sources = _sources(benchmark, chosen)
        aspects: dict[int, float] = {}
        described = [
            {"label": source.label, "pictures": self._embed(source, aspects)} | _scores_and_notes(source)
            for source in sources
        ]
        pictured = [source.label for source in sources if source.files]
        labels = [source.label for source in sources]
        ranked = [method.label for method in benchmark.ranking(benchmark.metrics[0])]
        return {
            "title": benchmark.title,
            "caption": _caption(benchmark, len(aspects)),
            "names": benchmark.names,
            "metrics": [asdict(metric) | {"higher_is_better": metric.higher_is_better} for metric in benchmark.metrics],
            "aspects": aspects,
            "sources": described,
            "left": labels.index((pictured or labels)[0]),
            "right": labels.index(next((label for label in ranked if label in pictured), ranked[0])),
        }

    def _embed(self, source: _Source, aspects: dict[int, float]) -> dict[int, int]:
        with ThreadPoolExecutor(_THREADS) as pool:
            jobs = {position: pool.submit(_shrink, path) for position, path in source.files.items()}
        embedded = {}
        for position, job in jobs.items():
            try:
                picture, aspects[position] = job.result()
            except UserError:
                self.problems.append(
                    printable(f"Left out the unreadable {source.files[position].name} of {source.label}")
                )
            else:
                embedded[position] = len(self.pictures)
                self.pictures.append(picture)
        return embedded


def _choose_images(benchmark: Benchmark, count: int) -> list[int]:
    """Half are the methods' worst images, taken in turns; the others are spread evenly from there to the best."""
    orders = [method.worst_first(benchmark.metrics[0]).index for method in benchmark.methods]
    turns = chain(*zip_longest(*orders), range(len(benchmark.names)))
    order = [position for position in dict.fromkeys(turns) if position is not None]
    if count >= len(order):
        return order
    worst, rest = order[: count - count // 2], order[count - count // 2 :]
    return worst + [rest[len(rest) * (step + 1) // (count // 2) - 1] for step in range(count // 2)]


def _sources(benchmark: Benchmark, chosen: list[int]) -> list[_Source]:
    def files(runs: Sequence[Run], role: str) -> dict[int, Path]:
        found = ({position: path for position in chosen if (path := run.picture(role, position))} for run in runs)
        return next(filter(None, found), {})

    sources = []
    scored = max(benchmark.runs, key=lambda run: bool(run.results.get("input_scores")))
    if (inputs := files(benchmark.runs, "input")) or benchmark.untouched:
        sources.append(_Source("Input", [image.input for image in scored.images], inputs))
    for method in benchmark.methods:
        # One run stands for the method, so that a picture and its score belong together.
        run = next((run for run in method.runs if files([run], "output")), method.runs[0])
        sources.append(_Source(method.label, [image.output for image in run.images], files([run], "output")))
    if references := files(benchmark.runs, "reference"):
        sources.append(_Source("Reference", [], references))
    return sources


def _scores_and_notes(source: _Source) -> dict[str, Any]:
    frame = pd.DataFrame([scores.values if scores else {} for scores in source.scores]).round(4)
    return {
        "scores": frame.astype(object).where(frame.notna(), None).to_dict("list"),
        "notes": {
            position: scores.reasons for position, scores in enumerate(source.scores) if scores and scores.reasons
        },
    }


def _caption(benchmark: Benchmark, shown: int) -> str:
    if not shown:
        return "There are no pictures for this test set: its runs saved none, they have moved, or --gallery is 0."
    caption = "Drag across a picture to compare; click its name to zoom and to see every method."
    if shown < len(benchmark.names):
        caption += (
            f" {counted(shown, 'image')} of {len(benchmark.names)}: half are the methods' worst by "
            f"{benchmark.metrics[0].title}, the others are spread up to the best."
        )
    if any(len(method.runs) > 1 for method in benchmark.methods):
        caption += " Pictures and their scores come from one seed of each method."
    return caption


def _shrink(path: Path) -> tuple[str, float]:
    photo = read_photo(path)
    picture = Image.fromarray(to_8_bit(to_srgb(photo.pixels, photo.profile)))
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    encoded = io.BytesIO()
    picture.save(encoded, "WEBP", quality=_QUALITY, method=2)
    return base64.b64encode(encoded.getvalue()).decode(), round(picture.width / picture.height, 4)
