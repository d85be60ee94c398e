"""The options that say how to correct, which `uie enhance` and `uie export` share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from uie_lightning.enhance import DEFAULT_MODEL
from uie_lightning.enhance.controls import DEFAULTS, RANGES, parse_white
from uie_lightning.enhance.sheet import SHEET_NAME, Sheet

_MODELS = "A checkpoint, a weights file, a .cube table, shipped weights, or fusion, rghs, udcp or identity."


def _option(*names: str, **settings: Any) -> Any:
    return Option(*names, rich_help_panel="The look", **settings)


def _slider(name: str, meaning: str) -> Any:
    return _option(min=RANGES[name][0], max=RANGES[name][1], show_default=f"{DEFAULTS[name]:g}", help=meaning)


# The default of each is None, so that an option that is not given leaves the file's value in force.
ModelOption = Annotated[str | None, Option(help=_MODELS, show_default=DEFAULT_MODEL)]
NetworkOption = Annotated[str | None, Option(help="The class of a plain state dict, or your own package.Class.")]
Strength = Annotated[float | None, _slider("strength", "0 gives the input, 1 the full correction.")]
Exposure = Annotated[float | None, _slider("exposure", "In stops.")]
Contrast = Annotated[float | None, _slider("contrast", "1 doubles it, -1 halves it.")]
Saturation = Annotated[float | None, _slider("saturation", "1 doubles it, -1 gives grey.")]
Warmth = Annotated[float | None, _slider("warmth", "From blue to amber.")]
Tint = Annotated[float | None, _slider("tint", "From green to magenta.")]
Red = Annotated[float | None, _slider("red", "How much of the restored red to keep.")]
WhiteOption = Annotated[
    str | None,
    _option(metavar="X,Y", help="A point, or left,top,right,bottom, that should be white: shares such as 0.4,0.65."),
]
WhiteIn = Annotated[Path | None, _option(help="The photo or clip that shows the white.", show_default="each file")]
WhiteAt = Annotated[float | None, _option(min=0, help="Seconds into the clip.", show_default="its middle")]
ControlsOption = Annotated[
    Path | None, _option("--controls", help=f"Controls by folder and file, such as a run's {SHEET_NAME}.")
]


def build_sheet(
    file: Path | None, *, white: str | None, white_in: Path | None, white_at: float | None, **options: Any
) -> Sheet:
    """Options replace the file's controls for everything, and give way to those for a folder or a file."""
    sheet = Sheet()
    if file is not None:
        from uie_lightning.enhance.sheet_file import read_sheet

        sheet = read_sheet(file)
    options["white"] = parse_white(white, white_in, white_at)
    return sheet.set(**{name: value for name, value in options.items() if value is not None})
