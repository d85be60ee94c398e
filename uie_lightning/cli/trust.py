"""`uie trust`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from uie_lightning.cli.bench import JsonOption
from uie_lightning.cli.controls import NetworkOption
from uie_lightning.enhance import DEFAULT_MODEL
from uie_lightning.media.atomic import atomic_path


def trust(
    models: Annotated[
        list[str] | None,
        Option("--model", help=f"As for enhance. May be repeated. Default: {DEFAULT_MODEL}.", show_default=False),
    ] = None,
    data: Annotated[
        Path | None,
        Option(exists=True, file_okay=False, help="The folder of datasets. Default: UIE_DATA_DIR, or data."),
    ] = None,
    sheets: Annotated[Path | None, Option(file_okay=False, help="Also write contact sheets to this folder.")] = None,
    json_path: JsonOption = None,
    network: NetworkOption = None,
) -> None:
    """Check that a model keeps black, spares photos taken in air, ignores exposure and gets known colours right."""
    from uie_lightning.bench.trust.checks import trust_rows
    from uie_lightning.bench.trust.sheets import write_sheets
    from uie_lightning.enhance.models import open_model
    from uie_lightning.media.folders import data_folder

    data = data or data_folder()
    correctors: dict[str, Any] = {"input": lambda picture: picture}
    for name in models or [DEFAULT_MODEL]:
        correctors[name] = open_model(name, network=network if Path(name).is_file() else None).corrector.correct
    rows = list(trust_rows(correctors, data))
    _print([row for row in rows if row["results"]], list(correctors))
    if missing := sorted({row["pictures"] for row in rows if not row["count"]}):
        typer.echo(f"Not in {data}, so not checked: {', '.join(missing)}. docs/tonefield.md lists these sets.")
    if json_path is not None:
        with atomic_path(json_path) as partial:
            partial.write_text(json.dumps(rows, indent=2) + "\n", encoding="utf-8")
    if sheets is not None:
        for path in write_sheets(correctors, data, sheets):
            typer.echo(path)


def _print(rows: list[dict[str, Any]], names: list[str]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    from uie_lightning.results.table import printable

    table = Table("check", "pictures", box=box.SIMPLE_HEAD, caption="Means. ! marks one above the limit.")
    for heading in ("limit", *names):
        table.add_column(printable(heading), justify="right", overflow="fold")
    for row in rows:
        means = (row["results"][name]["mean"] for name in names)
        cells = (f"{mean:.1f}{'!' if mean > row['limit'] else ''}" for mean in means)
        table.add_row(row["check"], f"{Path(row['pictures']).stem} ({row['count']})", str(row["limit"]), *cells)
    Console(markup=False, emoji=False, highlight=False).print(table)
