"""Results as a table for the terminal."""

from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from uie_lightning.metrics.names import LOWER_IS_BETTER

_NAMES_SHOWN = 5


def print_results(results: dict[str, Any]) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    title = " on ".join(results[key] for key in ("method", "dataset") if key in results)
    protocol = ", ".join(f"{key}={value}" for key, value in results["protocol"].items())
    console.print(printable(f"{title}: {results['image_count']} images ({protocol})"), soft_wrap=True)
    console.print(_table(results))
    for metric, reasons in results.get("undefined", {}).items():
        for reason, names in reasons.items():
            shown = ", ".join(names[:_NAMES_SHOWN]) + (", ..." if len(names) > _NAMES_SHOWN else "")
            line = f"{metric} is undefined for {len(names)} of {results['image_count']} ({shown}): {reason}"
            console.print(printable(line), soft_wrap=True)


def printable(text: str) -> str:
    """File names may hold control characters and bytes that are not text."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def _table(results: dict[str, Any]) -> Table:
    columns = {"input": results["input_scores"]} if results["input_scores"] else {}
    columns["output" if columns else "mean"] = results["scores"]
    table = Table("metric", "better", box=box.SIMPLE_HEAD, collapse_padding=True)
    for heading in (*columns, *results["groups"], "undefined"):
        table.add_column(Text(printable(heading)), justify="right")
    summaries = [*columns.values(), *(group["scores"] for group in results["groups"].values())]
    for metric, score in results["scores"].items():
        means = (summary.get(metric, {}).get("mean") for summary in summaries)
        cells = ("n/a" if mean is None else f"{mean:.4f}" for mean in means)
        table.add_row(metric, "lower" if metric in LOWER_IS_BETTER else "higher", *cells, str(score["undefined"]))
    return table
