"""From folders to a figure for a paper."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes

from uie_lightning.errors import UserError
from uie_lightning.media.atomic import atomic_path
from uie_lightning.report import charts
from uie_lightning.report.cautions import cautions_about
from uie_lightning.report.defaults import FIGURE_DPI, FIGURE_INCHES, FIGURE_ROWS, FIGURE_ZOOM, FigureKind
from uie_lightning.report.destination import check_replaceable
from uie_lightning.report.differences import require_method
from uie_lightning.report.grid import Grid
from uie_lightning.report.quantities import INFERENCE_COSTS
from uie_lightning.report.rows import choose_rows
from uie_lightning.report.selection import Study, load_study
from uie_lightning.report.sheet import FONTS, LINE, POINTS, Sheet, text_width, wrap

_SIGNATURE = "Written by uie figure"
# A paper that includes one of our figures can carry its signature, but does not start as matplotlib's files do.
_MATPLOTLIB_PDF = b"%PDF-1.4\n%\254\334 \253\272\n"
_METADATA: dict[str, Any] = {".pdf": {"Creator": _SIGNATURE, "CreationDate": None}, ".png": {"Software": _SIGNATURE}}
_PRINT: Any = {
    "font.family": FONTS,
    "font.size": POINTS,
    "axes.linewidth": 0.6,
    "grid.linewidth": 0.5,
    # Publishers refuse Type 3 fonts.
    "pdf.fonttype": 42,
    "image.composite_image": False,
}
_MOST_PIXELS = 200_000_000
_NARROWEST_PANEL = 2.0


@dataclass(frozen=True)
class WrittenFigure:
    # What the figure shows and how its rows were chosen, for a caption.
    note: str
    # Cautions about the scores, and a line for each thing left out.
    warnings: list[str]


def write_figure(
    folders: Sequence[Path],
    output: Path,
    *,
    kind: FigureKind = "grid",
    methods: Sequence[str] = (),
    datasets: Sequence[str] = (),
    scores: Sequence[str] = (),
    rows: Sequence[str] = (),
    by: str | None = None,
    zoom: float = FIGURE_ZOOM,
    width: float = FIGURE_INCHES,
    dpi: int = FIGURE_DPI,
    note: bool = True,
) -> WrittenFigure:
    """Write a PDF or PNG file that is `width` inches wide."""
    suffix = _check_destination(output)
    if kind != "grid" and (rows or by):
        raise UserError(f"--row and --by choose the pictures of a grid; --kind {kind} has none")
    if not math.isfinite(width + zoom):
        raise UserError("--width and --zoom must be numbers")
    study = load_study(folders, methods=methods, datasets=datasets, scores=scores, always_input=True)
    if by is not None:
        require_method(study.benchmarks, by)
    sheet, problems = Sheet(width=width), study.problems
    # The user's own matplotlibrc would crop or restyle the figure.
    style = matplotlib.style.context(["default", charts.SETTINGS | _PRINT])
    with style, warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph .* missing from")
        if kind == "grid":
            chosen, notes = choose_rows(study.benchmarks, rows or FIGURE_ROWS, by)
            vector, all_scores = suffix == ".pdf", len(scores) > len(study.costs)
            grid = Grid(sheet=sheet, zoom=zoom, dpi=dpi, is_vector=vector, all_scores=all_scores, problems=problems)
            notes += grid.draw(chosen)
        else:
            notes = _draw_charts(sheet, _charts(kind, study))
        if note:
            sheet.paragraph(" ".join(notes))
        if suffix == ".png" and sheet.width * sheet.height * dpi**2 > _MOST_PIXELS:
            raise UserError(f"{output} would have over {_MOST_PIXELS:,} pixels; lower --dpi, or write a .pdf")
        with atomic_path(output) as partial:
            sheet.figure().savefig(partial, dpi=dpi, metadata=_METADATA[suffix])
    if any("Glyph" in str(warning.message) for warning in caught):
        problems.append("The figure's fonts lack some characters of a name; give it a label, as --method NAME=LABEL")
    return WrittenFigure(" ".join(notes), [*problems, *cautions_about(study)])


def _check_destination(output: Path) -> str:
    suffix = output.suffix.lower()
    if suffix not in _METADATA:
        raise UserError(f"{output} must end in .pdf or .png")
    start = _MATPLOTLIB_PDF if suffix == ".pdf" else _SIGNATURE.encode()
    check_replaceable(output, start, command="uie figure", anywhere=_SIGNATURE.encode())
    return suffix


def _charts(kind: FigureKind, study: Study) -> list[charts.Chart]:
    if kind == "curves":
        found, lack = charts.learning_curves(study.benchmarks), "No run has a learning curve in logs/metrics.csv"
    else:
        found = charts.quality_against_cost(study.benchmarks, study.costs or INFERENCE_COSTS)
        lack = "Quality against cost needs two methods on one test set whose runs recorded a cost"
    if not found:
        raise UserError(lack)
    return found


def _draw_charts(sheet: Sheet, drawn: Sequence[charts.Chart]) -> list[str]:
    for chart in drawn:
        sheet.height += LINE
        sheet.text(sheet.width / 2, sheet.height, chart.title, ha="center", weight="bold")
        panels = list(chart.panels.values())
        columns = min(len(panels), max(1, int(sheet.width / _NARROWEST_PANEL)))
        width = sheet.width / columns
        height = min(0.78 * width, 2.4)
        for position, draw in enumerate(panels):
            line, column = divmod(position, columns)
            sheet.panel(draw, column * width + 0.45, sheet.height + line * height + 0.23, width - 0.62, height - 0.62)
        sheet.height += height * math.ceil(len(panels) / columns)
        _draw_legend(sheet, chart.legend)
    return list(dict.fromkeys(sentence for chart in drawn for sentence in chart.notes))


def _draw_legend(sheet: Sheet, legend: charts.Styles) -> None:
    x, key = sheet.width, 0.22
    for label, style in legend.items():
        lines = wrap(label, sheet.width - key - 0.2)
        width = key + max(map(text_width, lines))
        if x + width > sheet.width:
            x, sheet.height = 0.1, sheet.height + LINE

        def sample(canvas: Axes, x: float = x, y: float = sheet.height - 0.03, style: dict[str, Any] = style) -> None:
            canvas.plot([x, x + 0.08, x + 0.16], [y] * 3, markevery=[1], markersize=3.5, linewidth=1.1, **style)

        sheet.later(sample)
        for number, line in enumerate(lines):
            sheet.height += LINE * bool(number)
            sheet.text(x + key, sheet.height, line)
        x += width + 0.15
    sheet.height += LINE
