"""Chooses the gallery's images and packs their pictures and scores for the page."""

import base64
import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from uie_lightning.errors import UserError
from uie_lightning.report.benchmarks import Benchmark
from uie_lightning.report.pictures import READING_THREADS, Source, read_picture, sources_of
from uie_lightning.results.table import counted, printable

LONGEST_SIDE = 640
_QUALITY = 85


class Gallery:
    """`data` has one entry a benchmark, which refers to `pictures` (WebP in base 64) by position."""

    def __init__(self, *, benchmarks: Sequence[Benchmark], image_count: int) -> None:
        self.pictures: list[str] = []
        self.problems: list[str] = []
        self.data = [self._describe(benchmark, image_count) for benchmark in benchmarks]

    def _describe(self, benchmark: Benchmark, image_count: int) -> dict[str, Any]:
        sources = sources_of(benchmark)
        chosen = _choose_images(benchmark, sources, image_count)
        aspects: dict[int, float] = {}
        described = [
            {"label": source.label, "role": source.role, "pictures": self._embed(source, chosen, aspects)}
            | _scores_and_notes(source)
            for source in sources
        ]
        pictured = [source for source in sources if source.has_pictures]
        by_method = {source.method: source for source in sources}
        ranked = [by_method[method] for method in benchmark.ranking(benchmark.metrics[0])]
        return {
            "title": benchmark.title,
            "caption": _caption(benchmark, len(aspects)),
            "names": benchmark.names,
            "metrics": [
                {key: getattr(metric, key) for key in ("name", "title", "digits", "higher_is_better")}
                for metric in benchmark.metrics
            ],
            "aspects": aspects,
            "sources": described,
            "left": sources.index((pictured or sources)[0]),
            "right": sources.index(next((source for source in ranked if source.has_pictures), ranked[0])),
        }

    def _embed(self, source: Source, chosen: list[int], aspects: dict[int, float]) -> dict[int, int]:
        files = {position: path for position in chosen if (path := source.file(position))}
        with ThreadPoolExecutor(READING_THREADS) as pool:
            jobs = {position: pool.submit(_shrink, path) for position, path in files.items()}
        embedded = {}
        for position, job in jobs.items():
            try:
                picture, aspects[position] = job.result()
            except UserError:
                self.problems.append(printable(f"Left out the unreadable {files[position].name} of {source.label}"))
            else:
                embedded[position] = len(self.pictures)
                self.pictures.append(picture)
        return embedded


def _choose_images(benchmark: Benchmark, sources: Sequence[Source], count: int) -> list[int]:
    """Each method's worst under each score, then the next worst up to half, then an even spread to the best."""
    frames = [source.values() for source in sources if source.method]
    orders = [
        [(metric.sign * frame[metric.name]).dropna().sort_values().index for frame in frames if metric.name in frame]
        for metric in benchmark.metrics
    ]
    very_worst = list(dict.fromkeys(int(order[0]) for order in chain(*orders) if len(order)))
    turns = chain(very_worst, *zip_longest(*orders[0]), range(benchmark.image_count))
    order = [int(position) for position in dict.fromkeys(turns) if position is not None]
    if count >= len(order):
        return order
    spread = min(count // 2, max(count - len(very_worst), 0))
    worst, rest = order[: count - spread], order[count - spread :]
    return worst + [rest[len(rest) * (step + 1) // spread - 1] for step in range(spread)]


def _scores_and_notes(source: Source) -> dict[str, Any]:
    frame = source.values().round(4)
    return {
        "scores": frame.astype(object).where(np.isfinite(frame), None).to_dict("list"),
        "notes": {
            position: scores.reasons for position, scores in enumerate(source.scores) if scores and scores.reasons
        },
        "seen": np.flatnonzero(source.run.seen).tolist() if source.method else [],
    }


def _caption(benchmark: Benchmark, shown: int) -> str:
    if not shown:
        return "There are no pictures for this test set: its runs saved none, they have moved, or --gallery is 0."
    caption = ""
    if shown < benchmark.image_count:
        caption += (
            f" {counted(shown, 'image')} of {benchmark.image_count}: the methods' worst under each score, "
            f"and others spread up to the best by {benchmark.metrics[0].title}."
        )
    if any(len(method.runs) > 1 for method in benchmark.methods):
        caption += " Pictures and their scores come from one seed of each method."
    if benchmark.seen.any():
        caption += " * marks an image that the model was trained on."
    return caption.strip()


def _shrink(path: Path) -> tuple[str, float]:
    picture = read_picture(path)
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    encoded = io.BytesIO()
    picture.save(encoded, "WEBP", quality=_QUALITY, method=2)
    return base64.b64encode(encoded.getvalue()).decode(), round(picture.width / picture.height, 4)
