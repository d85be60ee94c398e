"""`uie export`."""

import re
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from uie_lightning.cli.enhance import ModelOption, NetworkOption
from uie_lightning.enhance import DEFAULT_MODEL
from uie_lightning.errors import UserError

_CUBE_FRAMES = 12
_CUBE_SIDE = 512


def export(
    output: Annotated[Path, Option("--output", "-o", help="A .onnx, .safetensors or .cube file.")],
    footage: Annotated[Path | None, Argument(help="For .cube: the photo or clip whose correction to write.")] = None,
    model: ModelOption = DEFAULT_MODEL,
    size: Annotated[str | None, Option(help="For .onnx: a fixed WIDTHxHEIGHT instead of any size.")] = None,
    int8: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="For .onnx: use int8, calibrated on typical inputs from this folder."),
    ] = None,
    strength: Annotated[float, Option(min=0, max=1, help="For .cube: 0 changes nothing.")] = 1.0,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")] = False,
    network: NetworkOption = None,
) -> None:
    """Write a model as ONNX or safetensors, or the correction of a photo or clip as a .cube table."""
    kind = output.suffix.lower()
    if kind not in (".onnx", ".safetensors", ".cube"):
        raise UserError(f"{output}: the name must end in .onnx, .safetensors or .cube")
    if kind == ".cube" and footage is None:
        raise UserError(f"a table is made for one photo or clip: uie export CLIP -o {output}")
    if kind != ".cube" and (footage is not None or strength != 1):
        raise UserError("footage and --strength are for .cube only; name the model with --model")
    if (size or int8) and kind != ".onnx":
        raise UserError("--size and --int8 are for .onnx only")
    if model.lower().endswith(".onnx") and kind != ".cube":
        raise UserError(f"{model}: is an export already; name the checkpoint that it was made from")
    if output.exists() and not overwrite:
        raise UserError(f"{output}: exists; pass --overwrite to replace it")
    fixed_size = None if size is None else _parse_size(size)

    from uie_lightning.enhance.comparison import previews
    from uie_lightning.enhance.correctors import build_corrector
    from uie_lightning.export.cube import write_cube
    from uie_lightning.export.networks import calibration_pictures, export_int8, export_onnx, export_safetensors
    from uie_lightning.weights.store import load_model

    stored = load_model(model, network=network)
    if footage is not None:
        frames = previews(footage, frames=_CUBE_FRAMES, side=_CUBE_SIDE)
        error = write_cube(frames, build_corrector(stored), output, strength=strength)
        typer.echo(f"{output}: differs from the full correction by {error:.1f} of 255 levels (RMS)")
        return
    if kind == ".onnx":
        typer.echo("Tracing and checking the network, which takes minutes for a large one.", err=True)
    if int8 is not None:
        pictures = calibration_pictures(int8, fixed_size or (stored.image_size or 256,) * 2)
        difference = f"{255 * export_int8(stored, output, pictures, size=fixed_size):.1f} of 255 levels (RMS)"
    elif kind == ".onnx":
        difference = f"at most {export_onnx(stored, output, size=fixed_size):.1g}"
    else:
        difference = f"at most {export_safetensors(stored, output, network=network):.1g}"
    typer.echo(f"{output}: {output.stat().st_size / 1e6:.2f} MB, differs from PyTorch by {difference}")


def _parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([1-9]\d{0,3})[x×]([1-9]\d{0,3})", text)
    if match is None:
        raise UserError(f"--size must look like 1920x1080, not {text!r}")
    return int(match[2]), int(match[1])
