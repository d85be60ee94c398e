"""The comparison grid: rows of images by columns of methods, each with an inset and its scores."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from PIL import Image

from uie_lightning.errors import UserError
from uie_lightning.metrics.table import Metric
from uie_lightning.report.benchmarks import Benchmark
from uie_lightning.report.insets import Square, place_inset
from uie_lightning.report.pictures import READING_THREADS, Source, read_picture
from uie_lightning.report.quantities import titled
from uie_lightning.report.rows import Row
from uie_lightning.report.sheet import LINE, POINTS, Sheet, text_width, wrap

_GAP = 0.02
_MARGIN = 2 * LINE + _GAP
_NARROWEST_CELL = 0.25
_SMALLEST_POINTS = 5.0
_SCORES_SHOWN = 2
# Underwater pictures are rarely red.
_INSET_COLOUR = "#ff2a2a"

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class _Pictures:
    whole: Image.Image
    enlarged: Image.Image | None


@dataclass(frozen=True, kw_only=True)
class Grid:
    sheet: Sheet
    zoom: float
    dpi: int
    # A vector file keeps the pictures' own pixels, and leaves the scaling to the printer.
    is_vector: bool
    all_scores: bool
    problems: list[str]

    def draw(self, rows: Sequence[Row]) -> list[str]:
        """Returns what a reader must be told about the figures in it."""
        columns = _columns(rows)
        width = (self.sheet.width - _MARGIN) / len(columns) - _GAP
        if width < _NARROWEST_CELL:
            raise UserError(f"{len(columns)} columns do not fit; choose some with --method, or raise --width")
        self._headings([label for _, label in columns], width)
        for row in rows:
            by_column = {(source.role, source.label): source for source in row.sources}
            self._row(row, [by_column.get(column) for column in columns], width)
        return self._notes(rows)

    def _metrics(self, benchmark: Benchmark) -> list[Metric]:
        return benchmark.metrics if self.all_scores else benchmark.metrics[:_SCORES_SHOWN]

    def _headings(self, labels: Sequence[str], width: float) -> None:
        longest = max(text_width(word) for label in labels for word in label.split() or [" "])
        points = min(POINTS, max(_SMALLEST_POINTS, 0.97 * POINTS * width / longest))
        wrapped = [wrap(label, width, points) for label in labels]
        leading = LINE * points / POINTS
        self.sheet.height += leading * (max(map(len, wrapped)) - 0.2)
        for column, lines in enumerate(wrapped):
            x = _left(column, width) + width / 2
            for rise, line in enumerate(reversed(lines)):
                self.sheet.text(x, self.sheet.height - rise * leading, line, ha="center", size=points)
        self.sheet.height += 2 * _GAP

    def _row(self, row: Row, sources: Sequence[Source | None], width: float) -> None:
        # The reference or the input places the inset, so that the choice favours no method.
        by_neutrality = sorted(row.sources, key=lambda source: ("reference", "input", "output").index(source.role))
        anchor = next(filter(None, (self._read(row, source) for source in by_neutrality)), None)
        if anchor is None:
            raise UserError(f"No picture of {row.name} can be read; choose another with --row")
        height, top = width * anchor.height / anchor.width, self.sheet.height
        inset = place_inset(anchor, self.zoom, row.centre) if self.zoom > 1 else None
        with ThreadPoolExecutor(READING_THREADS) as pool:
            cells = list(pool.map(partial(self._pictures, row, inset, (width, height)), sources))
        for column, (source, pictures) in enumerate(zip(sources, cells, strict=True)):
            box = (_left(column, width), top, width, height)
            if pictures:
                self.sheet.later(partial(self._draw_cell, box, pictures, inset))
                continue
            self.sheet.text(box[0] + width / 2, top + height / 2, "–", ha="center", va="center", color="#777777")
            if source:
                self.problems.append(f"{source.label} has no readable picture of {row.name}")
        self.sheet.height += height
        self._scores(row, sources, width)
        self._row_label(row, top)
        self.sheet.height += 2 * _GAP

    def _read(self, row: Row, source: Source | None) -> Image.Image | None:
        try:
            return read_picture(path) if source and (path := source.file(row.position)) else None
        except UserError:
            return None

    def _pictures(
        self, row: Row, inset: tuple[Square, Square] | None, size: tuple[float, float], source: Source | None
    ) -> _Pictures | None:
        def within(picture: Image.Image, share: float) -> Image.Image:
            pixels = (max(1, round(share * inches * self.dpi)) for inches in size)
            width, height = map(min, zip(pixels, picture.size, strict=True))
            return picture.resize((width, height), Image.Resampling.LANCZOS, reducing_gap=3)

        if (picture := self._read(row, source)) is None:
            return None
        return _Pictures(within(picture, 1), within(inset[0].crop(picture), inset[1].side) if inset else None)

    def _draw_cell(self, box: Box, pictures: _Pictures, inset: tuple[Square, Square] | None, canvas: Axes) -> None:
        def place(square: Square) -> Box:
            left, top, width, height = box
            return left + square.left * width, top + square.top * height, square.side * width, square.side * height

        def show(picture: Image.Image, square: Square) -> None:
            left, top, width, height = place(square)
            extent = (left, left + width, top + height, top)
            canvas.imshow(picture, extent=extent, aspect="auto", interpolation="none" if self.is_vector else "auto")

        def outline(square: Square) -> None:
            left, top, width, height = place(square)
            canvas.add_artist(Rectangle((left, top), width, height, fill=False, color=_INSET_COLOUR, linewidth=0.5))

        show(pictures.whole, Square(0, 0, 1))
        if inset and pictures.enlarged:
            show(pictures.enlarged, inset[1])
            outline(inset[0])
            outline(inset[1])

    def _scores(self, row: Row, sources: Sequence[Source | None], width: float) -> None:
        for metric in self._metrics(row.benchmark):
            self.sheet.height += LINE
            values = [_score(source, row.position, metric) for source in sources]
            rivals = [v for s, v in zip(sources, values, strict=True) if s and s.method and not math.isnan(v)]
            best = metric.text(max(rivals, key=lambda value: metric.sign * value)) if len(rivals) > 1 else None
            for column, (source, value) in enumerate(zip(sources, values, strict=True)):
                if source is None or math.isnan(value):
                    continue
                text, x = metric.text(value), _left(column, width) + width / 2
                weight = "bold" if source.method and text == best else "normal"
                mark = "*" if source.has_seen(row.position) else ""
                self.sheet.text(x, self.sheet.height - 0.015, text + mark, ha="center", weight=weight)
            # A last column without scores, as the reference's is, has room to name them.
            if (sources[-1] is None or sources[-1].role == "reference") and text_width(titled(metric)) <= width:
                x = _left(len(sources) - 1, width) + width / 2
                self.sheet.text(x, self.sheet.height - 0.015, titled(metric), ha="center", color="#555555")

    def _row_label(self, row: Row, top: float) -> None:
        room = self.sheet.height - top
        for line, text in enumerate([f"{row.benchmark.title} {row.rule}".strip(), row.name]):
            points = min(POINTS, max(_SMALLEST_POINTS, POINTS * room / text_width(text)))
            # The end of a long name tells it from its neighbours.
            while len(text) > 2 and text_width(text, points) > 1.01 * room:
                text = "…" + text[2:]
            x = (line + 0.75) * LINE
            self.sheet.text(x, top + room / 2, text, rotation=90, rotation_mode="anchor", ha="center", size=points)

    def _notes(self, rows: Sequence[Row]) -> list[str]:
        benchmarks = list(dict.fromkeys(row.benchmark for row in rows))
        notes = []
        for titles, peers in groupby(benchmarks, lambda b: ", ".join(map(titled, self._metrics(b)))):
            notes.append(f"Below each picture of {', '.join(benchmark.title for benchmark in peers)}: {titles}.")
        if any(len(benchmark.methods) > 1 for benchmark in benchmarks):
            notes.append("Bold marks the best method.")
        if any(len(method.runs) > 1 for benchmark in benchmarks for method in benchmark.methods):
            notes.append("Pictures and scores are those of each method's first run.")
        if self.zoom > 1:
            notes.append(f"Insets are enlarged {self.zoom:g} times.")
        if any(source.has_seen(row.position) for row in rows for source in row.sources):
            notes.append("* marks an image that the model was trained on.")
        return notes + [benchmark.seen_note(benchmark.metrics[0]) for benchmark in benchmarks if benchmark.leaked]


def _columns(rows: Sequence[Row]) -> list[tuple[str, str]]:
    """The role and label of each: the input, the methods in their order, the reference."""
    sources = {source for row in rows for source in row.sources if source.has_pictures or source.method}
    roles = ("input", "output", "reference")
    ordered = sorted(sources, key=lambda s: (roles.index(s.role), s.method.place if s.method else 0, s.label))
    return list(dict.fromkeys((source.role, source.label) for source in ordered))


def _left(column: int, width: float) -> float:
    return _MARGIN + column * (width + _GAP)


def _score(source: Source | None, position: int, metric: Metric) -> float:
    scores = source.scores[position] if source and source.scores else None
    return scores.values.get(metric.name, math.nan) if scores else math.nan
