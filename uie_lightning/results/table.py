"""Results as a table for the terminal."""

from collections.abc import Iterable, Iterator
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from uie_lightning.errors import name_some
from uie_lightning.metrics.results import metrics_of

_NAMES_SHOWN = 5
# What fits in 80 columns.
_GROUPS_PER_TABLE = 5


def print_results(results: dict[str, Any]) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    title = " on ".join(results[key] for key in ("method", "dataset") if key in results)
    protocol = ", ".join(f"{key}={value}" for key, value in results["protocol"].items())
    console.print(printable(f"{title}: {counted(results['image_count'], 'image')} ({protocol})"), soft_wrap=True)
    for table in _tables(results):
        console.print(table)
    if seen := results.get("duplicates_in_training"):
        rest = f"; unseen gives the other {results['image_count'] - seen}" if results.get("unseen") else ""
        console.print(f"The model was trained on {seen} of these images, or on copies of them{rest}.", soft_wrap=True)
    for metric, reasons in results.get("undefined", {}).items():
        for reason, names in reasons.items():
            shown = name_some(names, _NAMES_SHOWN)
            line = f"{metric} is undefined for {len(names)} of {results['image_count']} ({shown}): {reason}"
            console.print(printable(line), soft_wrap=True)


def printable(text: str) -> str:
    """File names may hold control characters and bytes that are not text."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _tables(results: dict[str, Any]) -> Iterator[Table]:
    scores, before = results["scores"], results["input_scores"]
    means = {"input": before, "output": scores} if before else {"mean": scores}
    if unseen := results.get("unseen"):
        means |= {"unseen input": unseen["input_scores"], "unseen": unseen["scores"]}
    better = {metric.name: "higher" if metric.higher_is_better else "lower" for metric in metrics_of(results)}
    yield _table(
        scores,
        {
            "better": [better[metric] for metric in scores],
            **{heading: _means(summary, scores) for heading, summary in means.items() if summary},
            "undefined": [str(score["undefined"]) for score in scores.values()],
        },
    )
    groups = [(name, _means(group["scores"], scores)) for name, group in results["groups"].items()]
    for start in range(0, len(groups), _GROUPS_PER_TABLE):
        yield _table(scores, dict(groups[start : start + _GROUPS_PER_TABLE]))


def _means(summary: dict[str, Any], metrics: Iterable[str]) -> list[str]:
    means = (summary.get(metric, {}).get("mean") for metric in metrics)
    return ["n/a" if mean is None else f"{mean:.4f}" for mean in means]


def _table(metrics: Iterable[str], columns: dict[str, list[str]]) -> Table:
    table = Table("metric", box=box.SIMPLE_HEAD, collapse_padding=True)
    for heading in columns:
        table.add_column(Text(printable(heading)), justify="right", overflow="fold")
    for row in zip(metrics, *columns.values(), strict=True):
        table.add_row(*row)
    return table
