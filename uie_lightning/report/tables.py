"""The report's tables, in a form that HTML, Markdown and LaTeX all print."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from uie_lightning.metrics.table import FULL_REFERENCE
from uie_lightning.report.benchmarks import INPUT_LABEL, Benchmark, Method
from uie_lightning.report.differences import difference
from uie_lightning.report.published import PublishedTable
from uie_lightning.report.quantities import COSTS, Metric
from uie_lightning.results.table import counted, printable

# More test sets side by side fit neither a page nor a screen.
_TEST_SETS_PER_TABLE = 3
_WORST_CASES = 3


@dataclass(frozen=True)
class Cell:
    text: str = "–"
    # In smaller print: the spread or the interval.
    detail: str = ""
    # What the row sorts by.
    value: float | None = None
    # rank-1 or rank-2 for a score; better, worse or unclear for a difference.
    mark: str = ""
    # The interval's low end, middle and high end, in percent of a bar with zero at its centre.
    bar: tuple[float, ...] = ()


@dataclass(frozen=True)
class Column:
    title: str
    group: str = ""
    higher_is_better: bool | None = None
    is_text: bool = False

    @property
    def arrow(self) -> str:
        return {True: "↑", False: "↓", None: ""}[self.higher_is_better]


@dataclass(frozen=True)
class Block:
    """Rows of one kind: input, measured or published. Only measured rows are ranked."""

    kind: str
    rows: dict[str, list[Cell]]
    source: str = ""


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    columns: list[Column]
    blocks: list[Block]

    @property
    def groups(self) -> list[tuple[str, int]]:
        """The headings above the columns, with how many columns each spans."""
        spans = groupby(column.group for column in self.columns)
        return [(group, len(list(columns))) for group, columns in spans if group]


def build_tables(baselines: dict[Benchmark, Method | None], published: list[PublishedTable]) -> dict[str, list[Table]]:
    benchmarks = list(baselines)
    differences = [_difference_table(benchmark, base) for benchmark, base in baselines.items() if base]
    return {
        "scores": _score_tables(benchmarks, published),
        "differences": [table for table in differences if any(block.rows for block in table.blocks)],
        "costs": _cost_tables(benchmarks, published),
        "worst_cases": [_worst_case_table(benchmark) for benchmark in benchmarks],
    }


def _score_tables(benchmarks: Sequence[Benchmark], published: list[PublishedTable]) -> list[Table]:
    tables = []
    for title, paired in (("Scores against references", True), ("No-reference scores", False)):
        metrics = {b: [m for m in b.metrics if (m.name in FULL_REFERENCE) == paired] for b in benchmarks}
        scored = [benchmark for benchmark in benchmarks if metrics[benchmark]]
        for start in range(0, len(scored), _TEST_SETS_PER_TABLE):
            shown = scored[start : start + _TEST_SETS_PER_TABLE]
            slots = [(benchmark, metric) for benchmark in shown for metric in metrics[benchmark]]
            caption = " ".join(f"{benchmark.title}: {benchmark.description}." for benchmark in shown)
            table = _score_table(title, caption, slots)
            keys = [(benchmark.dataset, metric.name) for benchmark, metric in slots]
            tables.append(replace(table, blocks=table.blocks + _published_blocks(published, keys)))
    for benchmark in benchmarks:
        decisive = [metric for metric in benchmark.metrics if metric.name in FULL_REFERENCE] or benchmark.metrics
        if slots := [(group, metric) for group in benchmark.groups for metric in decisive]:
            sizes = (
                f"{group.title}: {counted(len(group.methods[0].scores[0]), 'image')}." for group in benchmark.groups
            )
            tables.append(_score_table(f"{benchmark.title} by group", " ".join(sizes), slots))
    return tables


def _score_table(title: str, caption: str, slots: list[tuple[Benchmark, Metric]]) -> Table:
    cells = [_score_column(benchmark, metric) for benchmark, metric in slots]
    methods = [method for benchmark, _ in slots for method in benchmark.methods]
    if any(len(benchmark.methods) > 1 for benchmark, _ in slots):
        caption += " Bold marks the best method of a column, and an underline any runner-up."
    if counts := sorted({len(method.runs) for method in methods} - {1}):
        caption += f" ± is the standard deviation over {' or '.join(map(str, counts))} seeds."
    if any("†" in cell.detail for column in cells for cell in column.values()):
        caption += " † leaves out images whose score is undefined."
    columns = [Column(metric.title, benchmark.title, metric.higher_is_better) for benchmark, metric in slots]
    return Table(title, caption, columns, _blocks(cells))


def _score_column(benchmark: Benchmark, metric: Metric) -> dict[str, Cell]:
    ranking = benchmark.ranking(metric)
    # Ranked as printed, so that equal figures get equal marks. Coming last earns no mark.
    printed = [metric.text(method.mean(metric)) for method in ranking]
    marks = dict(zip(list(dict.fromkeys(printed))[:-1], ("rank-1", "rank-2"), strict=False))
    cells = {}
    for method in benchmark.rows:
        means = method.run_means(metric)
        if means.empty:
            continue
        text = metric.text(means.mean())
        spread = f"± {metric.text(means.std())}" if len(means) > 1 else ""
        detail = spread + ("†" if method.undefined(metric) else "")
        cells[method.label] = Cell(text, detail, float(means.mean()), marks.get(text, "") if method.runs else "")
    return cells


def _difference_table(benchmark: Benchmark, baseline: Method) -> Table:
    caption = (
        "Mean difference with its 95% paired bootstrap interval, which resamples the test images and the seeds. "
        "Bold marks an interval that excludes zero."
    )
    if any(len(method.runs) == 1 for method in benchmark.methods):
        caption += " For a method with one run it says nothing about the luck of the seed."
    columns = [Column(f"Δ {metric.title}", higher_is_better=metric.higher_is_better) for metric in benchmark.metrics]
    cells = [_difference_column(benchmark, baseline, metric) for metric in benchmark.metrics]
    return Table(f"{benchmark.title}: difference from {baseline.label}", caption, columns, _blocks(cells))


def _difference_column(benchmark: Benchmark, baseline: Method, metric: Metric) -> dict[str, Cell]:
    found = {method: change for method in benchmark.rows if (change := difference(method, baseline, metric))}
    # The input is usually far from every method, and would squeeze their bars into dots.
    reach = max((max(-change.low, change.high) for method, change in found.items() if method.runs), default=0) or 1
    return {
        method.label: Cell(
            metric.text(change.mean, signed=True),
            f"[{metric.text(change.low, signed=True)}, {metric.text(change.high, signed=True)}]",
            change.mean,
            change.verdict(metric),
            tuple(round(50 + 50 * x / reach, 1) for x in (change.low, change.mean, change.high) if method.runs),
        )
        for method, change in found.items()
    }


def _cost_tables(benchmarks: Sequence[Benchmark], published: list[PublishedTable]) -> list[Table]:
    tables: list[Table] = []
    for benchmark in benchmarks:
        cells = {cost: column for cost in COSTS if (column := _cost_column(benchmark, cost.name, cost.text))}
        if not cells:
            continue
        machines = {printable(str(run.results["hardware"])) for run in benchmark.runs if run.results.get("hardware")}
        caption = f"Means over runs, at image_size={benchmark.results['protocol'].get('image_size')}."
        if machines:
            caption += (
                f" Times are as the runs recorded them, not a benchmark. Hardware: {'; '.join(sorted(machines))}."
            )
        # The papers' costs belong to no test set, so once is enough.
        theirs = [] if tables else _published_blocks(published, [("", cost.name) for cost in cells])
        blocks = _blocks(list(cells.values())) + theirs
        tables.append(Table(f"{benchmark.title}: cost", caption, [Column(cost.title) for cost in cells], blocks))
    return tables


def _cost_column(benchmark: Benchmark, name: str, text: Callable[[float], str]) -> dict[str, Cell]:
    costs = {method.label: method.cost(name) for method in benchmark.methods}
    return {label: Cell(text(cost), value=cost) for label, cost in costs.items() if not math.isnan(cost)}


def _worst_case_table(benchmark: Benchmark) -> Table:
    metric = benchmark.metrics[0]
    cells: list[dict[str, Cell]] = [{} for _ in benchmark.names[:_WORST_CASES]]
    for method in benchmark.methods:
        worst = method.worst_first(metric)
        for column, position, value in zip(cells, worst.index, worst, strict=False):
            column[method.label] = Cell(benchmark.names[position], f"({metric.text(value)})")
    columns = [Column(title, is_text=True) for title in ("Worst", "Second", "Third")[: len(cells)]]
    caption = f"Each method's worst images by {metric.title}, averaged over its seeds."
    return Table(f"{benchmark.title}: worst images", caption, columns, _blocks(cells))


def _blocks(columns: Sequence[dict[str, Cell]]) -> list[Block]:
    labels = sorted({label for column in columns for label in column})
    rows = {label: [column.get(label, Cell()) for column in columns] for label in labels}
    inputs = [Block("input", {INPUT_LABEL: rows.pop(INPUT_LABEL)})] if INPUT_LABEL in rows else []
    return [*inputs, Block("measured", rows)]


def _published_blocks(published: list[PublishedTable], keys: list[tuple[str, str]]) -> list[Block]:
    """`keys` names each column. Where a dataset has several test sets, its figures stand under the first."""
    firsts = [key if keys.index(key) == position else None for position, key in enumerate(keys)]
    return [
        Block(
            "published",
            {
                method: [Cell(figures[key]) if key and key in figures else Cell() for key in firsts]
                for method, figures in table.rows.items()
            },
            f"Published, not measured here, under the authors' own conditions: {table.source}",
        )
        for table in published
        if any(key in figures for key in keys for figures in table.rows.values())
    ]
