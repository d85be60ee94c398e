"""`uie export`."""

import re
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from uie_lightning.cli import controls as options
from uie_lightning.enhance import DEFAULT_MODEL
from uie_lightning.enhance.controls import Controls
from uie_lightning.enhance.sheet import EVERYTHING, Sheet, fold
from uie_lightning.errors import UserError


def export(
    output: Annotated[Path, Option("--output", "-o", help="A .onnx, .safetensors or .cube file.")],
    footage: Annotated[
        Path | None, Argument(help="For .cube: the photo, clip or folder whose correction to write.")
    ] = None,
    model: options.ModelOption = None,
    size: Annotated[str | None, Option(help="For .onnx: a fixed WIDTHxHEIGHT instead of any size.")] = None,
    int8: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="For .onnx: use int8, calibrated on typical inputs from this folder."),
    ] = None,
    strength: options.Strength = None,
    exposure: options.Exposure = None,
    contrast: options.Contrast = None,
    saturation: options.Saturation = None,
    warmth: options.Warmth = None,
    tint: options.Tint = None,
    red: options.Red = None,
    white: options.WhiteOption = None,
    white_in: options.WhiteIn = None,
    white_at: options.WhiteAt = None,
    controls: options.ControlsOption = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")] = False,
    network: options.NetworkOption = None,
) -> None:
    """Write a model as ONNX or safetensors, or the correction of a photo or clip as a .cube table."""
    kind = output.suffix.lower()
    if kind not in (".onnx", ".safetensors", ".cube"):
        raise UserError(f"{output}: the name must end in .onnx, .safetensors or .cube")
    if kind == ".cube" and footage is None:
        raise UserError(f"a table is made for a photo, a clip or a folder of them: uie export CLIP -o {output}")
    sheet = options.build_sheet(
        controls,
        strength=strength,
        exposure=exposure,
        contrast=contrast,
        saturation=saturation,
        warmth=warmth,
        tint=tint,
        red=red,
        white=white,
        white_in=white_in,
        white_at=white_at,
    )
    if kind != ".cube" and (footage is not None or sheet.controls(EVERYTHING) != Controls()):
        raise UserError("footage, --strength and the other controls are for .cube only; name the model with --model")
    if (size or int8) and kind != ".onnx":
        raise UserError("--size and --int8 are for .onnx only")
    if model and model.lower().endswith((".onnx", ".cube")) and kind != ".cube":
        raise UserError(f"{model}: is an export already; name the checkpoint that it was made from")
    if output.exists() and not overwrite:
        raise UserError(f"{output}: exists; pass --overwrite to replace it")
    if footage is not None:
        error = _export_table(footage, sheet.set(model=model) if model else sheet, output, controls, network)
        typer.echo(f"{output}: differs from the full correction by {error:.1f} of 255 levels (RMS)")
        return
    fixed_size = None if size is None else _parse_size(size)

    from uie_lightning.export.networks import calibration_pictures, export_int8, export_onnx, export_safetensors
    from uie_lightning.weights.store import load_model

    stored = load_model(model or DEFAULT_MODEL, network=network)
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


def _export_table(footage: Path, sheet: Sheet, output: Path, controls: Path | None, network: str | None) -> float:
    from uie_lightning.enhance.looks import Looks
    from uie_lightning.enhance.plan import pictures_in
    from uie_lightning.enhance.samples import sample_set
    from uie_lightning.export.cube import export_cube

    # The sheet knows a file by its path below a folder that is not given here, so its longest matching end counts.
    parts = footage.absolute().parts
    ends = ("/".join(parts[start:]) for start in range(1, len(parts)))
    known = [end for end in ends if any(f"{fold(end)}/".startswith(f"{fold(entry)}/") for entry in sheet.entries)]
    name = known[0] if known else footage.name
    paths = pictures_in(footage)
    inputs = {name: footage} if paths == [footage] else {f"{name}/{path.relative_to(footage)}": path for path in paths}
    white = sheet.controls(name).white
    if name not in inputs and white is not None and white.picture is None:
        raise UserError("a table has one white; name the picture that shows it with --white-in")
    looks = Looks(sheet, inputs, output=controls and controls.parent, network=network)
    return export_cube(looks.of(name), sample_set(paths), output)


def _parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([1-9]\d{0,3})[x×]([1-9]\d{0,3})", text)
    if match is None:
        raise UserError(f"--size must look like 1920x1080, not {text!r}")
    return int(match[2]), int(match[1])
