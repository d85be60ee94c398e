"""Learning curves and quality against cost, as panels that the page and `uie figure` each lay out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from uie_lightning.metrics.table import Metric
from uie_lightning.report.benchmarks import Benchmark, Method
from uie_lightning.report.quantities import INFERENCE_COSTS, Cost, titled

_CURVES = {"train/loss": "Training loss", "val/psnr": "Validation PSNR (dB)", "val/ssim": "Validation SSIM"}
# Nine colours and seven markers repeat only after 63 methods.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255", "#666666")
MARKER_GLYPHS = dict(zip("osD^vPX", "●■◆▲▼✚✖", strict=True))
_MOST_MARKERS_PER_CURVE = 12
SETTINGS: Any = {
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.edgecolor": "#93a2ad",
    "axes.titlesize": "medium",
    "grid.color": "#dde4e9",
    "text.parse_math": False,
    "text.usetex": False,
}

Styles = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Chart:
    title: str
    notes: list[str]
    # By title.
    panels: dict[str, Callable[[Axes], None]]
    legend: Styles


def learning_curves(benchmarks: Sequence[Benchmark]) -> list[Chart]:
    return [chart for benchmark in benchmarks if (chart := _learning_curves(benchmark, _styles(benchmarks)))]


def quality_against_cost(benchmarks: Sequence[Benchmark], costs: Sequence[Cost] = INFERENCE_COSTS) -> list[Chart]:
    return [chart for b in benchmarks if (chart := _quality_against_cost(b, costs, _styles(benchmarks)))]


def _styles(benchmarks: Sequence[Benchmark]) -> Styles:
    """A method looks the same in all charts."""
    places = sorted({(method.place, method.label) for benchmark in benchmarks for method in benchmark.methods})
    looks = zip(dict.fromkeys(label for _, label in places), cycle(_COLOURS), cycle(MARKER_GLYPHS))
    return {label: {"color": colour, "marker": marker} for label, colour, marker in looks}


def _learning_curves(benchmark: Benchmark, styles: Styles) -> Chart | None:
    logged: dict[str, dict[str, pd.DataFrame]] = {}
    for name, title in _CURVES.items():
        for method in benchmark.methods:
            if series := [run.curves[name] for run in method.runs if name in run.curves]:
                logged.setdefault(title, {})[method.label] = pd.concat(series, axis=1).dropna(how="all").sort_index()
    if not logged:
        return None
    legend = {label: style for label, style in styles.items() if any(label in curves for curves in logged.values())}
    notes = ["Validation images are held out from the training part; the test set plays no role here."]
    if any(seeds.shape[1] > 1 for curves in logged.values() for seeds in curves.values()):
        notes.append("Lines are means over seeds and bands their range.")
    if len(legend) > 1:
        notes.append("Losses of different recipes are on different scales.")
    panels = {title: partial(_draw_curves, title, curves, styles) for title, curves in logged.items()}
    return Chart(f"{benchmark.title}: learning curves", notes, dict(panels), legend)


def _draw_curves(title: str, curves: dict[str, pd.DataFrame], styles: Styles, axes: Axes) -> None:
    for label, seeds in curves.items():
        epochs, spacing = seeds.index + 1, len(seeds) // _MOST_MARKERS_PER_CURVE + 1
        axes.plot(epochs, seeds.mean(axis=1), linewidth=1.1, markersize=3, markevery=spacing, **styles[label])
        axes.fill_between(epochs, seeds.min(axis=1), seeds.max(axis=1), color=styles[label]["color"], alpha=0.15, lw=0)
    axes.set(title=title, xlabel="Epoch")
    axes.xaxis.set_major_locator(MaxNLocator(nbins=6, integer=True, min_n_ticks=1))


def _quality_against_cost(benchmark: Benchmark, costs: Sequence[Cost], styles: Styles) -> Chart | None:
    metric = benchmark.metrics[0]
    # A logarithmic axis has no place for the classical methods' zero parameters.
    priced = {cost: [method for method in benchmark.ranking(metric) if method.cost(cost) > 0] for cost in costs}
    priced = {cost: methods for cost, methods in priced.items() if len(methods) > 1}
    if not priced:
        return None
    shown = {method.label for methods in priced.values() for method in methods}
    notes = [
        "The dashed line joins the methods that nothing cheaper beats.",
        "Bars are standard deviations over seeds. A method with no such cost is left out of that panel.",
    ]
    if benchmark.leaked:
        notes += ["Hollow marks give the score on the unseen images.", benchmark.seen_note(metric)]
    panels = {cost.title: partial(_draw_costs, methods, metric, cost, styles) for cost, methods in priced.items()}
    legend = {label: style for label, style in styles.items() if label in shown}
    return Chart(f"{benchmark.title}: quality against cost", notes, dict(panels), legend)


def _draw_costs(best_first: Sequence[Method], metric: Metric, cost: Cost, styles: Styles, axes: Axes) -> None:
    front = _unbeaten(best_first, cost)
    costs, scores = [method.cost(cost) for method in front], [method.mean(metric) for method in front]
    axes.step(costs, scores, where="post", color="#93a2ad", linestyle="--", linewidth=1)
    for method in best_first:
        means, unseen, style = method.run_means(metric), method.unseen_means(metric), styles[method.label]
        spread = means.std() if len(means) > 1 else None
        axes.errorbar(method.cost(cost), means.mean(), spread, markersize=5.5, elinewidth=1, **style)
        if not unseen.empty:
            axes.plot(method.cost(cost), unseen.mean(), markersize=5.5, markerfacecolor="none", mew=0.7, **style)
    axes.set(xlabel=cost.title, ylabel=titled(metric))
    _scale_cost_axis(axes, cost, [method.cost(cost) for method in best_first])


def _unbeaten(best_first: Sequence[Method], cost: Cost) -> list[Method]:
    """The Pareto front, cheapest first."""
    front = [best_first[0]]
    for method in best_first:
        if method.cost(cost) < front[0].cost(cost):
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
