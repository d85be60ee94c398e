"""The report's tables, in a form that HTML, Markdown and LaTeX all print."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from uie_lightning.metrics.table import Metric
from uie_lightning.report.benchmarks import Benchmark, Method
from uie_lightning.report.differences import difference
from uie_lightning.report.published import PublishedTable
from uie_lightning.report.quantities import COSTS, Cost
from uie_lightning.results.table import counted, printable

# More test sets side by side fit neither a page nor a screen.
_TEST_SETS_PER_TABLE = 3
_WORST_CASES = 3
_ARROWS = "↑: higher is better; ↓: lower is better."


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
        grouped = any(column.group for column in self.columns)
        return [(group, len(list(columns))) for group, columns in spans if grouped]


Slots = list[tuple[Benchmark, list[Metric]]]


def build_tables(
    baselines: dict[Benchmark, Method | None], published: list[PublishedTable], *, chosen: Table | None = None
) -> dict[str, list[Table]]:
    """`chosen` stands in for the tables of scores by test set."""
    benchmarks = list(baselines)
    differences = [_difference_table(benchmark, base) for benchmark, base in baselines.items() if base]
    scores = [chosen] if chosen else _score_tables(benchmarks, published)
    return {
        "scores": scores + [table for benchmark in benchmarks for table in _part_tables(benchmark)],
        "differences": [table for table in differences if any(block.rows for block in table.blocks)],
        "costs": _cost_tables(benchmarks, published),
        "worst_cases": [_worst_case_table(benchmark) for benchmark in benchmarks],
    }


def single_table(
    title: str, benchmarks: Sequence[Benchmark], costs: Sequence[Cost], published: list[PublishedTable]
) -> Table:
    """Every test set with each of its scores, then the costs."""
    return _score_table(title, _described(benchmarks), [(b, b.metrics) for b in benchmarks], published, costs)


def _described(benchmarks: Sequence[Benchmark]) -> str:
    return " ".join(f"{benchmark.title}: {benchmark.description}." for benchmark in benchmarks)


def _pages(slots: Slots) -> list[Slots]:
    slots = [slot for slot in slots if slot[1]]
    return [slots[start : start + _TEST_SETS_PER_TABLE] for start in range(0, len(slots), _TEST_SETS_PER_TABLE)]


def _score_tables(benchmarks: Sequence[Benchmark], published: list[PublishedTable]) -> list[Table]:
    return [
        _score_table(title, _described([benchmark for benchmark, _ in slots]), slots, published)
        for title, paired in (("Scores against references", True), ("No-reference scores", False))
        for slots in _pages([(b, [m for m in b.metrics if (m.needs == "reference") == paired]) for b in benchmarks])
    ]


def _part_tables(benchmark: Benchmark) -> list[Table]:
    decisive = [metric for metric in benchmark.metrics if metric.needs == "reference"] or benchmark.metrics
    parts = [(f"{benchmark.title} by group", slots) for slots in _pages([(g, decisive) for g in benchmark.groups])]
    if benchmark.unseen:
        parts.append((f"{benchmark.title}: the images that no model has seen", [(benchmark.unseen, decisive)]))
    return [
        _score_table(title, " ".join(f"{b.title}: {counted(b.image_count, 'image')}." for b, _ in slots), slots, [])
        for title, slots in parts
    ]


def _score_table(
    title: str, caption: str, slots: Slots, published: list[PublishedTable], costs: Sequence[Cost] = ()
) -> Table:
    # Each column, its cells, and what published figures for it are filed under.
    parts: list[tuple[Column, dict[Method, Cell], tuple[str, str]]] = []
    for benchmark, metrics in slots:
        for metric in metrics:
            column = Column(metric.title, benchmark.title, metric.higher_is_better)
            parts.append((column, _score_column(benchmark, metric), (benchmark.dataset, metric.name)))
        if benchmark.leaked:
            counts = {m: Cell(m.seen_text, value=max(m.seen_counts)) for m in benchmark.methods if m.seen_counts}
            parts.append((Column("Seen", benchmark.title), counts, (benchmark.dataset, "seen")))
    benchmarks = [benchmark for benchmark, _ in slots]
    methods = [method for benchmark in benchmarks for method in benchmark.methods]
    parts += [(Column(cost.title), _cost_column(methods, cost), ("", cost.name)) for cost in costs]
    columns, cells, keys = map(list, zip(*parts, strict=True))

    caption += f" {_ARROWS}"
    if any(len(benchmark.methods) > 1 for benchmark in benchmarks):
        caption += " Bold marks the best method of a column, and an underline any runner-up."
    if counts_of_runs := sorted({len(method.runs) for method in methods} - {1}):
        repeats = "seeds or folds" if any(run.fold for method in methods for run in method.runs) else "seeds"
        caption += f" ± is the standard deviation over {' or '.join(map(str, counts_of_runs))} {repeats}."
    if any(benchmark.leaked for benchmark in benchmarks):
        caption += (
            " Seen counts the test images that a model was trained on, copies included (a dash: not known);"
            " its score on the unseen ones is in parentheses."
        )
    if any("†" in cell.detail for column in cells for cell in column.values()):
        caption += " † leaves out images whose score is undefined."
    return Table(title, caption, columns, _blocks(cells) + _published_blocks(published, keys))


def _score_column(benchmark: Benchmark, metric: Metric) -> dict[Method, Cell]:
    ranking = benchmark.ranking(metric)
    # Ranked as printed, so that equal figures get equal marks. Coming last earns no mark.
    printed = [metric.text(method.mean(metric)) for method in ranking]
    marks = dict(zip(list(dict.fromkeys(printed))[:-1], ("rank-1", "rank-2"), strict=False))
    cells = {}
    for method in benchmark.rows:
        means, unseen = method.run_means(metric), method.unseen_means(metric)
        if means.empty:
            continue
        text = metric.text(means.mean())
        spread = f"± {metric.text(means.std())}" if len(means) > 1 else ""
        detail = spread + ("†" if method.undefined(metric) else "")
        if not unseen.empty:
            detail = f"{detail} ({metric.text(unseen.mean())})".strip()
        cells[method] = Cell(text, detail, float(means.mean()), marks.get(text, "") if method.runs else "")
    return cells


def _difference_table(benchmark: Benchmark, baseline: Method) -> Table:
    caption = (
        "Mean difference with its 95% paired bootstrap interval, which resamples the test images and the seeds. "
        "Bold marks an interval that excludes zero."
    )
    if any(len(method.runs) == 1 for method in benchmark.methods):
        caption += " For a method with one run it says nothing about the luck of the seed."
    if benchmark.leaked:
        caption += " It covers all test images, those seen in training too."
    columns = [Column(f"Δ {metric.title}", higher_is_better=metric.higher_is_better) for metric in benchmark.metrics]
    cells = [_difference_column(benchmark, baseline, metric) for metric in benchmark.metrics]
    return Table(f"{benchmark.title}: difference from {baseline.label}", caption, columns, _blocks(cells))


def _difference_column(benchmark: Benchmark, baseline: Method, metric: Metric) -> dict[Method, Cell]:
    found = {method: change for method in benchmark.rows if (change := difference(method, baseline, metric))}
    # The input is usually far from every method, and would squeeze their bars into dots.
    reach = max((max(-change.low, change.high) for method, change in found.items() if method.runs), default=0) or 1
    return {
        method: Cell(
            metric.text(change.mean, signed=True),
            change.interval(metric),
            change.mean,
            change.verdict(metric),
            tuple(round(50 + 50 * x / reach, 1) for x in (change.low, change.mean, change.high) if method.runs),
        )
        for method, change in found.items()
    }


def _cost_tables(benchmarks: Sequence[Benchmark], published: list[PublishedTable]) -> list[Table]:
    tables: list[Table] = []
    for benchmark in benchmarks:
        cells = {cost: column for cost in COSTS if (column := _cost_column(benchmark.methods, cost))}
        if not cells:
            continue
        machines = {printable(str(run.results["hardware"])) for run in benchmark.runs if run.results.get("hardware")}
        caption = f"Means over runs, at image_size={benchmark.results['protocol'].get('image_size')}."
        if not all(run.is_trained for run in benchmark.runs):
            caption += " Multiply-adds are counted for networks only."
        if machines:
            caption += (
                f" Times are as the runs recorded them, not a benchmark. Hardware: {'; '.join(sorted(machines))}."
            )
        # The papers' costs belong to no test set, so once is enough.
        theirs = [] if tables else _published_blocks(published, [("", cost.name) for cost in cells])
        blocks = _blocks(list(cells.values())) + theirs
        tables.append(Table(f"{benchmark.title}: cost", caption, [Column(cost.title) for cost in cells], blocks))
    return tables


def _cost_column(methods: Sequence[Method], cost: Cost) -> dict[Method, Cell]:
    values = {method: method.cost(cost) for method in methods}
    return {method: Cell(cost.text(value), value=value) for method, value in values.items() if not math.isnan(value)}


def _worst_case_table(benchmark: Benchmark) -> Table:
    metric = benchmark.metrics[0]
    cells: list[dict[Method, Cell]] = [{} for _ in benchmark.names[:_WORST_CASES]]
    for method in benchmark.methods:
        worst = method.worst_first(metric)
        for column, position, value in zip(cells, worst.index, worst, strict=False):
            column[method] = Cell(benchmark.names[position], f"({metric.text(value)})")
    columns = [Column(title, is_text=True) for title in ("Worst", "Second", "Third")[: len(cells)]]
    caption = f"Each method's worst images by {metric.title}, averaged over its seeds."
    return Table(f"{benchmark.title}: worst images", caption, columns, _blocks(cells))


def _blocks(columns: Sequence[dict[Method, Cell]]) -> list[Block]:
    """A label has one row, whichever test sets it was scored on."""
    rows: dict[str, dict[str, list[Cell]]] = {"input": {}, "measured": {}}
    cells = [(method, position, cell) for position, column in enumerate(columns) for method, cell in column.items()]
    for method, position, cell in sorted(cells, key=lambda entry: (entry[0].place, entry[0].label)):
        row = rows["measured" if method.runs else "input"].setdefault(method.label, [Cell()] * len(columns))
        # Costs are recorded on each test set, and the first stands for all.
        if row[position] == Cell():
            row[position] = cell
    return [Block(kind, own) for kind, own in rows.items() if own or kind == "measured"]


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
