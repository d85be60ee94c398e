"""`uie enhance`."""

import sys
import warnings
from collections import Counter
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from uie_lightning.cli import controls as options
from uie_lightning.cli.progress import progress_bar
from uie_lightning.enhance.sheet import SHEET_NAME, Sheet
from uie_lightning.errors import name_some

# Every RAW file of a card gives the same ones.
_SAME_WARNINGS = 3


class Preset(StrEnum):
    ultrafast = "ultrafast"
    veryfast = "veryfast"
    medium = "medium"
    slow = "slow"


def enhance(
    inputs: Annotated[list[Path], Argument(help="Photos, videos, or folders of them.", readable=False)],
    output: Annotated[Path, Option("--output", "-o", help="The folder to write to.")],
    model: options.ModelOption = None,
    lock: Annotated[bool, Option("--lock", help="One look for all the inputs, kept for later runs.")] = False,
    lock_to: Annotated[
        list[Path] | None, Option(help="One look, estimated from this photo or clip. May be repeated.")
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
    compare: Annotated[bool, Option("--compare", help="Also write before-and-after pictures to compare/.")] = False,
    copy_annotations: Annotated[
        bool, Option("--copy-annotations", help="Copy XML, JSON, TXT, CSV, YAML, XMP and SRT files along.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would become of each file; write nothing.")] = False,
    update: Annotated[bool, Option("--update", help="Replace outputs that were made with other settings.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Write every output again, whatever is there.")] = False,
    native: Annotated[bool, Option("--native", help="Run the model at full size: slow, and needs memory.")] = False,
    quality: Annotated[int, Option(min=1, max=100, help="JPEG, HEIC and lossy WebP quality.")] = 95,
    crf: Annotated[int, Option(min=1, max=51, help="Video quality; lower is better and larger.")] = 18,
    preset: Annotated[Preset, Option(help="The video encoder's effort.")] = Preset.veryfast,
    sdr: Annotated[bool, Option("--sdr", help="Turn HLG and PQ video into ordinary 8-bit video.")] = False,
    device: Annotated[str, Option(help="Where the network runs: cpu, cuda or mps.")] = "cpu",
    network: options.NetworkOption = None,
) -> None:
    """Correct underwater photos and video at full resolution."""
    from uie_lightning.enhance.batch import Batch, Encoding
    from uie_lightning.enhance.looks import Looks
    from uie_lightning.enhance.outcomes import plan_line, summary
    from uie_lightning.enhance.plan import plan_jobs, sources

    # Pillow warns of the small flaws that many cameras leave in their tags.
    warnings.filterwarnings("ignore", module="PIL")
    jobs = plan_jobs(inputs, output, compare=compare, annotations=copy_annotations)
    if controls is None and (output / SHEET_NAME).is_file():
        controls = output / SHEET_NAME
        typer.echo(f"Using the controls in {controls}.")
    sheet = options.build_sheet(
        controls,
        model=model,
        lock=tuple(lock_to or ()) or lock or None,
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
    if unused := sheet.unused(job.name for job in jobs):
        print(f"warning: {controls}: no input is named {name_some(unused)}", file=sys.stderr)

    # A later run or the preview would otherwise mix unlocked pictures into the set.
    may_save = controls == output / SHEET_NAME or not (output / SHEET_NAME).exists()
    unsaved = bool(lock or lock_to) and may_save and not dry_run
    outcomes = []
    warned: Counter[str] = Counter()
    with progress_bar(len(jobs)) as show:
        batch = Batch(
            Looks(sheet, sources(jobs), output=output, native=native, device=device, network=network),
            output,
            encoding=Encoding(quality=quality, crf=crf, preset=preset.value, sdr=sdr),
            replace="everything" if overwrite else "outdated" if update else "nothing",
            on_frame=lambda job, seconds: show(description=f"{job.source.name} {seconds:.0f} s"),
            on_note=say,
        )
        with closing(batch.dry_run(jobs) if dry_run else batch.run(jobs)) as run:
            for outcome in run:
                outcomes.append(outcome)
                show(advance=1)
                if unsaved and outcome.status == "corrected":
                    unsaved = False
                    _remember(sheet, output / SHEET_NAME)
                if dry_run:
                    say(plan_line(outcome))
                    continue
                for message in outcome.messages:
                    level = "error" if outcome.status == "failed" else "warning"
                    warned[message] += level == "warning"
                    if warned[message] <= _SAME_WARNINGS:
                        print(f"{level}: {outcome.job.source}: {message}", file=sys.stderr)
    for message, count in warned.items():
        if count > _SAME_WARNINGS:
            print(f"warning: {count - _SAME_WARNINGS} more files: {message}", file=sys.stderr)
    say(f"{output}: " + "\n".join(summary(outcomes, planned=dry_run)))
    if any(outcome.status == "failed" for outcome in outcomes):
        raise typer.Exit(1)


def _remember(sheet: Sheet, path: Path) -> None:
    from uie_lightning.enhance.sheet_file import save_sheet

    note = save_sheet(sheet, path)
    say(f"Saved the lock and the controls in {path}, which later runs follow." + (f" {note}" if note else ""))


def say(text: str) -> None:
    """A name that the terminal cannot show must not end the run."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
