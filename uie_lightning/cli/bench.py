"""`uie bench`."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from uie_lightning.enhance import DEFAULT_MODEL
from uie_lightning.errors import UserError
from uie_lightning.media.atomic import atomic_path

bench = typer.Typer(help="Measure speed and size, each beside a baseline.", no_args_is_help=True)

ModelOption = Annotated[str, Option(help="As for uie enhance.")]
JsonOption = Annotated[Path | None, Option("--json", help="Also write the rows to this file.")]
RepeatsOption = Annotated[int, Option(min=1, help="Timed runs, of which the median counts.")]
MethodsOption = Annotated[list[str], Option("--model", help="A model= of train, or all. May be repeated.")]
DeviceOption = Annotated[str, Option(help="cpu, cuda or mps.")]
CompileOption = Annotated[bool, Option(help="Compile the step, as long runs on a GPU do.")]
UnaidedOption = Annotated[bool, Option(help="Also compare with autocast, channels-last and torch.compile together.")]
_MAIN_KEYS = ("name", "value", "unit", "baseline", "baseline_value", "speedup")
_AUDITED = [5000, 50_000]
_PAPERS = ["pcafa", "dual_attention"]


@bench.command()
def train(
    models: MethodsOption = _PAPERS,
    size: Annotated[int | None, Option(min=32, help="Default: the recipe's.")] = None,
    batch_size: Annotated[int | None, Option(min=1, help="Default: the recipe's.")] = None,
    steps: Annotated[int, Option(min=2, help="The median of the later half counts.")] = 6,
    device: DeviceOption = "cpu",
    compile: CompileOption = False,
    unaided: UnaidedOption = False,
    json_path: JsonOption = None,
) -> None:
    """Training steps, against a plain float32 loop that decodes its images at every step."""
    from uie_lightning.bench.subjects import named_methods
    from uie_lightning.bench.training import training_rows
    from uie_lightning.speed.hardware import available_device

    place = available_device(device)
    rows = (
        row
        for model in named_methods(models, trainable=True)
        for row in training_rows(
            model, size=size, batch_size=batch_size, steps=steps, device=place, compile=compile, against_unaided=unaided
        )
    )
    show_rows(rows, json_path)


@bench.command()
def infer(
    models: MethodsOption = _PAPERS,
    size: Annotated[int, Option(min=32, help="The side of the picture.")] = 256,
    openvino: Annotated[bool, Option(help="Also time ONNX exports, in float and int8.")] = False,
    unaided: UnaidedOption = False,
    repeats: RepeatsOption = 5,
    device: DeviceOption = "cpu",
    json_path: JsonOption = None,
) -> None:
    """One forward pass, against plain float32 PyTorch."""
    from uie_lightning.bench.inference import inference_rows
    from uie_lightning.bench.subjects import named_methods
    from uie_lightning.speed.hardware import available_device

    place = available_device(device)
    rows = (
        row
        for model in named_methods(models, trainable=False)
        for row in inference_rows(
            model, size=size, repeats=repeats, device=place, openvino=openvino, against_unaided=unaided
        )
    )
    show_rows(rows, json_path)


@bench.command()
def data(
    pairs: Annotated[int, Option(min=2, help="Generated pairs, which take 0.7 MB each on disk.")] = 1000,
    size: Annotated[int, Option(min=32, help="The side that they are resized to.")] = 256,
    json_path: JsonOption = None,
) -> None:
    """Reading a dataset, against decoding and resizing it at every step."""
    from uie_lightning.bench.loading import loading_rows

    show_rows(loading_rows(pairs=pairs, size=size), json_path)


@bench.command()
def gpu(
    models: MethodsOption = _PAPERS,
    size: Annotated[int, Option(min=32, help="The side of the networks' pictures.")] = 256,
    steps: Annotated[int, Option(min=2, help="Training steps, and timed passes.")] = 30,
    device: DeviceOption = "cuda",
    compile: CompileOption = True,
    json_path: JsonOption = None,
) -> None:
    """Check and time training, inference and a 4K frame on a GPU. Fails if a fast path gives another result."""
    from uie_lightning.bench.devices import device_rows
    from uie_lightning.bench.subjects import named_methods
    from uie_lightning.speed.hardware import available_device

    methods = named_methods(models, trainable=True)
    rows = show_rows(
        device_rows(available_device(device), models=methods, size=size, steps=steps, compile=compile), json_path
    )
    if wrong := dict.fromkeys(row.get("fault", row["name"]) for row in rows if not row["agrees"]):
        raise UserError(f"differs from plain PyTorch: {'; '.join(wrong)}. Train with fast=false on this device")


@bench.command()
def frame(model: ModelOption = DEFAULT_MODEL, repeats: RepeatsOption = 15, json_path: JsonOption = None) -> None:
    """One 1080p frame, against the same network in plain PyTorch."""
    from uie_lightning.bench.enhancing import frame_rows

    show_rows(frame_rows(model, repeats=repeats), json_path)


@bench.command()
def photos(
    folder: Annotated[Path | None, Argument(help="Default: generated 12-megapixel JPEGs.")] = None,
    model: ModelOption = DEFAULT_MODEL,
    repeats: RepeatsOption = 3,
    json_path: JsonOption = None,
) -> None:
    """A folder of photos, against decoding and re-encoding them unchanged."""
    from uie_lightning.bench.enhancing import photo_rows

    show_rows(photo_rows(model, folder, repeats=repeats), json_path)


@bench.command()
def video(
    clip: Annotated[Path | None, Argument(help="Default: generated clips of 360 and 1080 lines.")] = None,
    model: ModelOption = DEFAULT_MODEL,
    repeats: RepeatsOption = 3,
    json_path: JsonOption = None,
) -> None:
    """A clip, against decoding and re-encoding it unchanged; and flicker, against no smoothing."""
    from uie_lightning.bench.enhancing import video_rows

    show_rows(video_rows(model, clip, repeats=repeats), json_path)


@bench.command()
def start(
    files: Annotated[list[Path] | None, Argument(help="Photos and clips. Default: generated JPEGs.")] = None,
    model: ModelOption = DEFAULT_MODEL,
    repeats: RepeatsOption = 3,
    json_path: JsonOption = None,
) -> None:
    """The whole command in a new process, and its memory, against a script that re-encodes the file unchanged."""
    from uie_lightning.bench.starting import start_rows

    show_rows(start_rows(model, files or [], repeats=repeats), json_path)


@bench.command()
def commands(
    scenes: Annotated[int, Option(min=10, help="Generated scenes, each of which gives three pairs.")] = 20,
    json_path: JsonOption = None,
) -> None:
    """Every other command, whole and in a new process, beside the time that PyTorch takes to import."""
    from uie_lightning.bench.commands import command_rows

    show_rows(command_rows(scenes), json_path)


@bench.command()
def preview(
    photos: Annotated[int, Option(min=50, help="Generated photos in the folder that is scrolled.")] = 2000,
    model: ModelOption = DEFAULT_MODEL,
    repeats: RepeatsOption = 3,
    json_path: JsonOption = None,
) -> None:
    """The page in headless Chromium: its first picture and a slider, against uie enhance; scrolling, and memory."""
    from uie_lightning.bench.previewing import preview_rows

    show_rows(preview_rows(model, photos=photos, repeats=repeats), json_path)


@bench.command()
def score(json_path: JsonOption = None) -> None:
    """The metrics, against other implementations of them."""
    from uie_lightning.bench.scoring import scoring_rows

    show_rows(scoring_rows(), json_path)


@bench.command()
def audit(
    images: Annotated[list[int], Option(min=100, help="Generated images. May be repeated.")] = _AUDITED,
    json_path: JsonOption = None,
) -> None:
    """Finding scenes and duplicates among described images, against comparing every pair."""
    from uie_lightning.bench.auditing import auditing_rows

    show_rows(auditing_rows(images), json_path)


@bench.command()
def complexity(json_path: JsonOption = None) -> None:
    """Parameters, multiply-adds and time of every method."""
    from uie_lightning.bench.complexity import complexity_rows

    show_rows(complexity_rows(), json_path)


def show_rows(measured: Iterable[dict[str, Any]], json_path: Path | None) -> list[dict[str, Any]]:
    """Each row is printed and saved as it comes, so a long benchmark that is stopped keeps them."""
    rows = []
    for row in measured:
        rows.append(row)
        ours, theirs = (f"{_cell(row[key])} {row['unit']}" for key in ("value", "baseline_value"))
        typer.echo(f"{row['name']}: {ours} against {theirs} ({row['baseline']}), speedup {_cell(row['speedup'])}")
        if rest := [f"{key.replace('_', ' ')} {_cell(value)}" for key, value in row.items() if key not in _MAIN_KEYS]:
            typer.echo(f"    {'; '.join(rest)}")
        if json_path is not None:
            with atomic_path(json_path) as partial:
                partial.write_text(json.dumps(rows, indent=2) + "\n", encoding="utf-8")
    return rows


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 1000 else f"{value:,.0f}"
    return "" if value is None else str(value)
