"""Learning curves and quality against cost, as SVG."""

import base64
import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from uie_lightning.report.benchmarks import Benchmark, Method
from uie_lightning.report.quantities import INFERENCE_COSTS, Cost

_CURVES = {"train/loss": "Training loss", "val/psnr": "Validation PSNR (dB)", "val/ssim": "Validation SSIM"}
# Nine colours and seven markers repeat only after 63 methods.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255", "#666666")
_MARKERS = "osD^vPX"
_MOST_MARKERS_PER_CURVE = 12
_SETTINGS: Any = {
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.edgecolor": "#93a2ad",
    "font.size": 9,
    "grid.color": "#e6ebef",
    # The browser draws the text, so a method's name shows in any script.
    "svg.fonttype": "none",
    "svg.hashsalt": "uie",
    "text.parse_math": False,
    "text.usetex": False,
}

Styles = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    svg_base64: str


def draw_charts(benchmarks: Sequence[Benchmark]) -> tuple[list[Chart], list[Chart]]:
    """The learning curves and the cost charts. A method looks the same in all of them."""
    labels = sorted({method.label for benchmark in benchmarks for method in benchmark.methods})
    looks = zip(labels, cycle(_COLOURS), cycle(_MARKERS))
    styles = {label: {"color": colour, "marker": marker} for label, colour, marker in looks}
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        curves = [chart for benchmark in benchmarks if (chart := _learning_curves(benchmark, styles))]
        costs = [chart for benchmark in benchmarks if (chart := _quality_against_cost(benchmark, styles))]
    return curves, costs


def _learning_curves(benchmark: Benchmark, styles: Styles) -> Chart | None:
    logged = {
        (name, method.label): pd.concat(series, axis=1).dropna(how="all").sort_index()
        for name in _CURVES
        for method in benchmark.methods
        if (series := [run.curves[name] for run in method.runs if name in run.curves])
    }
    if not logged:
        return None
    labels = list(dict.fromkeys(label for _, label in logged))
    figure, panels = _figure(list(dict.fromkeys(name for name, _ in logged)), labels, styles)
    for (name, label), seeds in logged.items():
        axes, epochs = panels[name], seeds.index + 1
        spacing = len(seeds) // _MOST_MARKERS_PER_CURVE + 1
        axes.plot(epochs, seeds.mean(axis=1), linewidth=1.4, markersize=3.5, markevery=spacing, **styles[label])
        axes.fill_between(epochs, seeds.min(axis=1), seeds.max(axis=1), color=styles[label]["color"], alpha=0.15, lw=0)
        axes.set(title=_CURVES[name], xlabel="Epoch")
        axes.xaxis.set_major_locator(MaxNLocator(nbins=6, integer=True, min_n_ticks=1))
    caption = "Validation images are held out from the training part; the test set plays no role here."
    if any(seeds.shape[1] > 1 for seeds in logged.values()):
        caption += " Lines are means over seeds and bands their range."
    if len(labels) > 1:
        caption += " Losses of different recipes are on different scales."
    return Chart(f"{benchmark.title}: learning curves", caption, _encoded(figure))


def _quality_against_cost(benchmark: Benchmark, styles: Styles) -> Chart | None:
    metric = benchmark.metrics[0]
    # A logarithmic axis has no place for the classical methods' zero parameters.
    priced = {cost: [m for m in benchmark.ranking(metric) if m.cost(cost.name) > 0] for cost in INFERENCE_COSTS}
    priced = {cost: methods for cost, methods in priced.items() if len(methods) > 1}
    if not priced:
        return None
    labels = sorted({method.label for methods in priced.values() for method in methods})
    figure, panels = _figure([cost.name for cost in priced], labels, styles)
    for cost, methods in priced.items():
        axes = panels[cost.name]
        front = _unbeaten(methods, cost)
        costs, scores = [m.cost(cost.name) for m in front], [m.mean(metric) for m in front]
        axes.step(costs, scores, where="post", color="#93a2ad", linestyle="--", linewidth=1)
        for method in methods:
            means = method.run_means(metric)
            spread = means.std() if len(means) > 1 else None
            axes.errorbar(method.cost(cost.name), means.mean(), spread, markersize=7, **styles[method.label])
        axes.set(xlabel=cost.title, ylabel=metric.title)
        _scale_cost_axis(axes, cost, [method.cost(cost.name) for method in methods])
    caption = (
        "The dashed line joins the methods that nothing cheaper beats. Bars are standard deviations over seeds. "
        "A method with no such cost is left out of that panel."
    )
    return Chart(f"{benchmark.title}: quality against cost", caption, _encoded(figure))


def _unbeaten(best_first: Sequence[Method], cost: Cost) -> list[Method]:
    """The Pareto front, cheapest first."""
    front = [best_first[0]]
    for method in best_first:
        if method.cost(cost.name) < front[0].cost(cost.name):
            front.insert(0, method)
    return front


def _scale_cost_axis(axes: Axes, cost: Cost, values: Sequence[float]) -> None:
    if max(values) > 10 * min(values):
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(numticks=6))
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_xlim(0, 1.1 * max(values))
        axes.xaxis.set_major_locator(MaxNLocator(nbins=4))
    axes.xaxis.set_major_formatter(lambda value, _: cost.text(value))


def _figure(panels: list[str], labels: Sequence[str], styles: Styles) -> tuple[Figure, dict[str, Axes]]:
    columns = max(1, 130 // (max(map(len, labels)) + 8))
    figure = Figure(figsize=(12, 3.2 + 0.2 * (len(labels) // columns)), layout="constrained")
    handles = [Line2D([], [], **styles[label]) for label in labels]
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)
    return figure, dict(zip(panels, figure.subplots(1, len(panels), squeeze=False)[0], strict=True))


def _encoded(figure: Figure) -> str:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return base64.b64encode(svg.getvalue()).decode()
