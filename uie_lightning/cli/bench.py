"""`uie bench`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from uie_lightning.bench.timing import Row
from uie_lightning.cli.enhance import ModelOption
from uie_lightning.enhance import DEFAULT_MODEL
from uie_lightning.imaging.atomic import atomic_path

bench = typer.Typer(help="Measure speed and size, each beside a baseline.", no_args_is_help=True)

JsonOption = Annotated[Path | None, Option("--json", help="Also write the rows to this file.")]
RepeatsOption = Annotated[int, Option(min=1, help="Timed runs, of which the median counts.")]


@bench.command()
def frame(model: ModelOption = DEFAULT_MODEL, repeats: RepeatsOption = 15, json_path: JsonOption = None) -> None:
    """One 1080p frame, against the same network in plain PyTorch."""
    from uie_lightning.bench.enhancing import frame_rows
    from uie_lightning.weights.store import load_model

    show_rows(frame_rows(load_model(model), repeats=repeats), json_path)


@bench.command()
def photos(
    folder: Annotated[Path | None, Argument(help="Default: generated 12-megapixel JPEGs.")] = None,
    model: ModelOption = DEFAULT_MODEL,
    repeats: RepeatsOption = 3,
    json_path: JsonOption = None,
) -> None:
    """A folder of photos, against decoding and re-encoding them unchanged."""
    from uie_lightning.bench.enhancing import photo_rows
    from uie_lightning.weights.store import load_model

    show_rows(photo_rows(load_model(model), folder, repeats=repeats), json_path)


@bench.command()
def video(
    clip: Path, model: ModelOption = DEFAULT_MODEL, repeats: RepeatsOption = 3, json_path: JsonOption = None
) -> None:
    """A clip, against decoding and re-encoding it unchanged; and flicker, against no smoothing."""
    from uie_lightning.bench.enhancing import video_rows
    from uie_lightning.weights.store import load_model

    show_rows(video_rows(load_model(model), clip, repeats=repeats), json_path)


@bench.command()
def start(model: ModelOption = DEFAULT_MODEL, repeats: RepeatsOption = 3, json_path: JsonOption = None) -> None:
    """Cold-start time, and memory for a 50-megapixel photo, against importing PyTorch alone."""
    from uie_lightning.bench.enhancing import start_rows

    show_rows(start_rows(model, repeats=repeats), json_path)


@bench.command()
def score(json_path: JsonOption = None) -> None:
    """The metrics, against other implementations of them."""
    from uie_lightning.bench.scoring import scoring_rows

    show_rows(scoring_rows(), json_path)


@bench.command()
def complexity(json_path: JsonOption = None) -> None:
    """Parameters, multiply-adds and time of every method."""
    from uie_lightning.bench.complexity import complexity_rows

    show_rows(complexity_rows(), json_path)


def show_rows(rows: list[Row], json_path: Path | None) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    keys = list(dict.fromkeys(key for row in rows for key in row))
    table = Table(*(Column(key.replace("_", " "), overflow="fold") for key in keys))
    for row in rows:
        table.add_row(*(_cell(row.get(key)) for key in keys))
    Console(markup=False).print(table)
    if json_path is not None:
        with atomic_path(json_path) as partial:
            partial.write_text(json.dumps(rows, indent=2) + "\n", encoding="utf-8")


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 1000 else f"{value:,.0f}"
    return "" if value is None else str(value)
