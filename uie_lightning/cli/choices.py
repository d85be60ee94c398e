"""The arguments that `uie report` and `uie figure` share."""

from pathlib import Path
from typing import Annotated

import typer

Folders = Annotated[list[Path], typer.Argument(help="Run, sweep or scored folders; searched for results.json.")]


def _choice(what: str, example: str) -> typer.models.OptionInfo:
    text = f"{what} to show, such as {example}. Repeat it for each, in order."
    return typer.Option(metavar="NAME[=LABEL]", help=text, show_default="all")


Methods = Annotated[list[str] | None, _choice("A method", "pcafa=PCAFA-Net or input")]
Datasets = Annotated[list[str] | None, _choice("A test set", "lsui=Test-400")]
Scores = Annotated[list[str] | None, _choice("A score or cost", "psnr or parameters")]
