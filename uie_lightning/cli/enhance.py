"""`uie enhance`."""

import atexit
import gc
import warnings
from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from uie_lightning.enhance import DEFAULT_MODEL

ModelOption = Annotated[
    str, Option(help="A checkpoint, a weights file, shipped weights, or fusion, rghs, udcp or identity.")
]
NetworkOption = Annotated[str | None, Option(help="Your own class, as package.module.Class, if the model uses one.")]


class Preset(StrEnum):
    ultrafast = "ultrafast"
    veryfast = "veryfast"
    medium = "medium"
    slow = "slow"


def enhance(
    inputs: Annotated[list[Path], Argument(help="Photos, videos, or folders of them.", readable=False)],
    output: Annotated[Path, Option("--output", "-o", help="The folder to write to.")],
    model: ModelOption = DEFAULT_MODEL,
    strength: Annotated[float, Option(min=0, max=1, help="0 gives the input, 1 the full correction.")] = 1.0,
    compare: Annotated[bool, Option("--compare", help="Also write before-and-after pictures to compare/.")] = False,
    copy_annotations: Annotated[
        bool, Option("--copy-annotations", help="Copy XML, JSON, TXT, CSV and YAML files along.")
    ] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace outputs that were made in another way.")] = False,
    native: Annotated[bool, Option("--native", help="Run the model at full size: slow, and needs memory.")] = False,
    quality: Annotated[int, Option(min=1, max=100, help="JPEG, HEIC and lossy WebP quality.")] = 95,
    crf: Annotated[int, Option(min=1, max=51, help="Video quality; lower is better and larger.")] = 18,
    preset: Annotated[Preset, Option(help="The video encoder's effort.")] = Preset.veryfast,
    device: Annotated[str, Option(help="Where the network runs: cpu, cuda or mps.")] = "cpu",
    network: NetworkOption = None,
) -> None:
    """Correct underwater photos and video at full resolution."""
    # Importing PyTorch makes a great many objects that never die. Not scanning them shortens a run.
    gc.disable()
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    from uie_lightning.enhance.batch import Batch
    from uie_lightning.enhance.plan import plan_jobs
    from uie_lightning.weights.store import load_model

    gc.freeze()
    gc.enable()
    # Libraries report objects that are still frozen at exit as leaks.
    atexit.register(gc.unfreeze)
    # Pillow warns of the small flaws that many cameras leave in their tags.
    warnings.filterwarnings("ignore", module="PIL")
    jobs = plan_jobs(inputs, output, compare=compare, annotations=copy_annotations)
    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    columns = BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}", markup=False)
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = progress.add_task("", total=len(jobs))
    batch = Batch(
        model=load_model(model, network=network),
        output=output,
        strength=strength,
        native=native,
        device=device,
        quality=quality,
        crf=crf,
        preset=preset.value,
        overwrite=overwrite,
        on_frame=lambda job, seconds: progress.update(task, description=f"{job.source.name} {seconds:.0f} s"),
    )
    counts: Counter[tuple[str, str]] = Counter()
    with progress:
        for outcome in batch.run(jobs):
            counts[outcome.job.kind, outcome.status] += 1
            progress.advance(task)
            for message in outcome.messages:
                console.print(f"{'error' if outcome.status == 'failed' else 'warning'}: {message}")
    totals = (f"{count} {kind}{'s' * (count != 1)} {status}" for (kind, status), count in counts.items())
    typer.echo(f"{output}: {', '.join(totals)}")
    if any(status == "failed" for _, status in counts):
        raise typer.Exit(1)
