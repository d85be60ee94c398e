"""The pictures of a test set: the input, each method's output and the reference."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from PIL import Image

from uie_lightning.media.photo import to_8_bit
from uie_lightning.media.photo_reader import read_photo
from uie_lightning.media.profiles import to_srgb
from uie_lightning.metrics.results import ImageScores
from uie_lightning.report.benchmarks import INPUT_LABEL, Benchmark, Method
from uie_lightning.report.run_folders import Run

# Each holds a whole photo while it shrinks it.
READING_THREADS = 4


@dataclass(frozen=True, eq=False)
class Source:
    """One run stands for a method, so that a picture and its score belong together."""

    label: str
    role: str
    run: Run
    has_pictures: bool
    scores: Sequence[ImageScores | None] = ()
    method: Method | None = None

    def file(self, position: int) -> Path | None:
        return self.run.picture(self.role, position) if self.has_pictures else None

    def has_seen(self, position: int) -> bool:
        return self.method is not None and bool(self.run.seen[position])

    def values(self) -> pd.DataFrame:
        """Images × metrics."""
        return pd.DataFrame([scores.values if scores else {} for scores in self.scores], dtype=float)


def sources_of(benchmark: Benchmark) -> list[Source]:
    sources = []
    run, pictured = _pictured(benchmark.runs, "input")
    if pictured or benchmark.untouched:
        scored = max(benchmark.runs, key=lambda run: run.input_scores.count().sum())
        label = benchmark.untouched.label if benchmark.untouched else INPUT_LABEL
        scores = [image.input for image in scored.images]
        sources.append(Source("Input" if label == INPUT_LABEL else label, "input", run, pictured, scores))
    for method in benchmark.methods:
        run, pictured = _pictured(method.runs, "output")
        sources.append(Source(method.label, "output", run, pictured, [image.output for image in run.images], method))
    run, pictured = _pictured(benchmark.runs, "reference")
    return [*sources, Source("Reference", "reference", run, pictured)] if pictured else sources


def read_picture(path: Path) -> Image.Image:
    photo = read_photo(path)
    return Image.fromarray(to_8_bit(to_srgb(photo.pixels, photo.profile)))


def _pictured(runs: Sequence[Run], role: str) -> tuple[Run, bool]:
    """The first run whose pictures are still there, if any."""
    found = (run for run in runs if any(run.picture(role, position) for position in range(len(run.images))))
    run = next(found, None)
    return run or runs[0], run is not None
