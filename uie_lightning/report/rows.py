"""The images that a comparison figure shows: named by the user, or chosen by a rule that the figure states."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import pandas as pd

from uie_lightning.errors import UserError, name_some
from uie_lightning.report.benchmarks import Benchmark
from uie_lightning.report.differences import find_method
from uie_lightning.report.pictures import Source, sources_of

# How far along the way from the worst image to the best.
_RULES = {"worst": 0.0, "median": 0.5, "best": 1.0}
_PERCENTILE = re.compile(r"(100|\d\d?(?:\.\d+)?)%")
_INSET = re.compile(r"(.+)@\s*(-?\d*\.?\d+)\s*,\s*(-?\d*\.?\d+)\s*")


@dataclass(frozen=True)
class Row:
    benchmark: Benchmark
    sources: list[Source]
    position: int
    # Empty for an image that was named.
    rule: str
    # The inset's centre in shares of the width and height, if the user gave it.
    centre: tuple[float, float] | None

    @property
    def name(self) -> str:
        return self.benchmark.names[self.position]


def choose_rows(benchmarks: Sequence[Benchmark], choices: Sequence[str], by: str | None) -> tuple[list[Row], list[str]]:
    """The rows, by test set, and a sentence for each test set on how its rules were applied."""
    wanted = {choice: _parse(choice) for choice in choices}
    rows, statements, unused = [], [], dict.fromkeys(choices)
    for benchmark in benchmarks:
        sources = sources_of(benchmark)
        if not any(source.has_pictures and source.method for source in sources):
            continue
        if any(_share(text) is not None for text, _ in wanted.values()):
            order, statement = _worst_to_best(benchmark, sources, by)
            statements.append(statement)
        for choice in choices:
            text, centre = wanted[choice]
            share = _share(text)
            position = _named(benchmark, text) if share is None else order[int(share * (len(order) - 1))]
            if position is not None:
                rows.append(Row(benchmark, sources, position, "" if share is None else text.lower(), centre))
                unused.pop(choice, None)
    if not any(source.has_pictures and source.method for b in benchmarks for source in sources_of(b)):
        raise UserError("These runs have no pictures: they saved none (scores.save_images=false), or they have moved")
    if unused:
        raise UserError(
            f"No test image is called {name_some(repr(wanted[choice][0]) for choice in unused)}; a row is best, "
            f"median, worst, a percentile such as 25%, or a name such as {benchmarks[0].names[0]!r}"
        )
    return rows, statements


def _parse(choice: str) -> tuple[str, tuple[float, float] | None]:
    if not (match := _INSET.fullmatch(choice)):
        return choice.strip(), None
    x, y = float(match[2]), float(match[3])
    if not (0 <= x <= 1 and 0 <= y <= 1):
        raise UserError(f"{choice}: give the inset's centre in shares of the width and height, from 0 to 1")
    return match[1].strip(), (x, y)


def _share(text: str) -> float | None:
    return float(match[1]) / 100 if (match := _PERCENTILE.fullmatch(text)) else _RULES.get(text.lower())


def _named(benchmark: Benchmark, name: str) -> int | None:
    name = name.replace("\\", "/").removeprefix("./")
    if name in benchmark.names:
        return benchmark.names.index(name)
    # Runs save every picture as PNG, so a name that was copied from there may have another extension.
    stems = (name, str(PurePosixPath(name).with_suffix("")) if name.lower().endswith(".png") else name)
    found = [
        position for position, own in enumerate(benchmark.names) if str(PurePosixPath(own).with_suffix("")) in stems
    ]
    if len(found) > 1:
        raise UserError(
            f"{name} could be {name_some(benchmark.names[position] for position in found)}; give it in full"
        )
    return found[0] if found else None


def _worst_to_best(benchmark: Benchmark, sources: Sequence[Source], by: str | None) -> tuple[list[int], str]:
    metric = benchmark.metrics[0]
    judge = find_method(benchmark, by) if by else None
    if judge:
        judged = [source for source in sources if (source.method is judge if judge.runs else source.role == "input")]
    else:
        judged = [source for source in sources if source.method]
    columns = [source.values().get(metric.name) for source in judged]
    scores = pd.DataFrame([column for column in columns if column is not None]).mean().dropna()
    if scores.empty:
        raise UserError(f"{judged[0].label} has no {metric.title} on {benchmark.title} to choose the rows by")
    whose = f"{metric.title} of {judged[0].label}" if len(judged) == 1 else f"mean {metric.title} of the methods shown"
    pool = f"its {len(scores)} images"
    # An image that a model was trained on would often be the best, and shows nothing.
    if 0 < len(unseen := scores[~benchmark.seen[scores.index]]) < len(scores):
        scores, pool = unseen, f"the {len(unseen)} images that no model has seen"
    order = (metric.sign * scores).sort_values(kind="stable").index
    return list(order), f"{benchmark.title}: rows are ranked by the {whose}, among {pool}."
