"""The HTML page."""

from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from uie_lightning.report.benchmarks import Benchmark, Method
from uie_lightning.report.charts import draw_charts
from uie_lightning.report.differences import difference
from uie_lightning.report.gallery import Gallery
from uie_lightning.report.quantities import Metric
from uie_lightning.report.tables import Table
from uie_lightning.results.table import counted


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
    curves, cost_charts = draw_charts(benchmarks)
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
        curves=curves,
        cost_charts=cost_charts,
        benchmarks=benchmarks,
        # With one method there is nothing to rank, and the pictures say most.
        gallery_first=counts["method"] == 1 and bool(gallery.pictures),
        galleries=gallery.data,
        pictures=gallery.pictures,
    )


def _headline(benchmark: Benchmark) -> dict[str, Any]:
    metric = benchmark.metrics[0]
    leader, *others = benchmark.ranking(metric)
    caption = f"{counted(len(benchmark.names), 'test image')}, {counted(len(leader.runs), 'run')}."
    if others:
        caption += f" Best {metric.title} of {len(others) + 1} methods"
        lead = difference(leader, others[0], metric)
        if lead and lead.verdict(metric) == "better":
            caption += f", {metric.text(abs(lead.mean))} ahead of {others[0].label}."
        else:
            caption += f", but the 95% interval does not separate it from {others[0].label}."
    tiles = [_tile(benchmark, leader, metric) for metric in benchmark.metrics if leader.per_image(metric).size]
    return {"title": f"{leader.label} on {benchmark.title}", "caption": caption, "tiles": tiles}


def _tile(benchmark: Benchmark, method: Method, metric: Metric) -> dict[str, str]:
    change = difference(method, benchmark.untouched, metric)
    return {
        "title": f"{metric.title} {'↑' if metric.higher_is_better else '↓'}",
        "text": metric.text(method.mean(metric)),
        "change": f"{metric.text(change.mean, signed=True)} from input" if change else "",
        "mark": change.verdict(metric) if change else "",
    }
