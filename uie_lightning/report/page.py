"""The HTML page."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from uie_lightning.metrics.table import Metric
from uie_lightning.report import charts
from uie_lightning.report.benchmarks import Benchmark, Method
from uie_lightning.report.differences import difference
from uie_lightning.report.gallery import Gallery
from uie_lightning.report.quantities import titled
from uie_lightning.report.tables import Table
from uie_lightning.results.table import counted

# As wide as a phone, so that its text is legible there. The browser draws the text, so it shows in any script.
_PANEL_INCHES = (3.8, 2.8)
_SVG: Any = {"font.size": 10, "svg.fonttype": "none", "svg.hashsalt": "uie"}
_VERDICTS = {"better": "better", "worse": "worse", "unclear": "no clear change"}


def to_html(
    title: str,
    benchmarks: Sequence[Benchmark],
    tables: dict[str, list[Table]],
    gallery: Gallery,
    cautions: Sequence[str],
) -> str:
    templates = Environment(
        loader=PackageLoader("uie_lightning.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    counts = {
        "method": len({method.label for benchmark in benchmarks for method in benchmark.methods}),
        "test set": len(benchmarks),
        "run": sum(len(benchmark.runs) for benchmark in benchmarks),
    }
    return templates.get_template("page.html.j2").render(
        title=title,
        subtitle=" · ".join(counted(count, noun) for noun, count in counts.items()),
        headlines=[_headline(benchmark) for benchmark in benchmarks],
        cautions=cautions,
        tables=tables,
        curves=charts.learning_curves(benchmarks),
        cost_charts=charts.quality_against_cost(benchmarks),
        svg=_svg_base64,
        glyphs=charts.MARKER_GLYPHS,
        benchmarks=benchmarks,
        # With one method there is nothing to rank, and the pictures say most.
        gallery_first=counts["method"] == 1 and bool(gallery.pictures),
        galleries=gallery.data,
        pictures=gallery.pictures,
    )


def _svg_base64(draw: Callable[[Axes], None]) -> str:
    svg = io.BytesIO()
    with matplotlib.rc_context(charts.SETTINGS | _SVG), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(figsize=_PANEL_INCHES, layout="constrained")
        draw(figure.subplots())
        figure.savefig(svg, format="svg", transparent=True, metadata={"Date": None})
    return base64.b64encode(svg.getvalue()).decode()


def _headline(benchmark: Benchmark) -> dict[str, Any]:
    metric = benchmark.metrics[0]
    leader, *others = benchmark.ranking(metric)
    caption = f"{counted(benchmark.image_count, 'test image')}, {counted(len(leader.runs), 'run')}."
    if any(leader.seen_counts):
        caption += f" It was trained on {leader.seen_text} of these images, or on copies of them."
    if others:
        caption += f" Best {metric.title} of {len(others) + 1} methods{_lead(leader, others[0], metric)}."
    tiles = [_tile(benchmark, leader, metric) for metric in benchmark.metrics if leader.per_image(metric).size]
    return {"title": f"{leader.label} on {benchmark.title}", "caption": caption, "tiles": tiles}


def _lead(leader: Method, second: Method, metric: Metric) -> str:
    lead = difference(leader, second, metric)
    if lead is None:
        return f"; the images are too few for an interval on its lead over {second.label}"
    low, high = sorted(metric.sign * end for end in (lead.low, lead.high))
    amount = f"{metric.text(metric.sign * lead.mean)} {metric.unit or metric.title}"
    text = f", {amount} ahead of {second.label} (95% interval {metric.text(low)} to {metric.text(high)})"
    return text if lead.verdict(metric) == "better" else f"{text}, which does not separate the two"


def _tile(benchmark: Benchmark, method: Method, metric: Metric) -> dict[str, str]:
    change, unseen = difference(method, benchmark.untouched, metric), method.unseen_means(metric)
    mark = change.verdict(metric) if change else ""
    return {
        "title": f"{titled(metric)} {'↑' if metric.higher_is_better else '↓'}",
        "text": metric.text(method.mean(metric)),
        "unseen": "" if unseen.empty else f"{metric.text(unseen.mean())} on the unseen",
        "change": f"{metric.text(change.mean, signed=True)} from input: {_VERDICTS[mark]}" if change else "",
        "mark": mark,
    }
