"""The files that the page was given, and where their corrections go."""

import os
from collections.abc import Sequence
from pathlib import Path

from uie_lightning.enhance.plan import plan_jobs
from uie_lightning.errors import UserError


class Dive:
    def __init__(self, inputs: Sequence[Path], output: Path | None = None) -> None:
        first = Path(os.path.abspath(inputs[0]))  # noqa: PTH100  A link keeps the name that the user knows.
        self.title = (first if first.is_dir() else first.parent).name or "dive"
        if missing := [given for given in inputs if not os.path.lexists(given)]:
            raise UserError(f"{missing[0]}: no such file or folder")
        self.output = output or _place_outside(inputs) / f"{self.title}-corrected"
        self.jobs = plan_jobs(inputs, self.output)
        # The page knows a file only by its place in this list, so no request can name another.
        self.tiles = [job for job in self.jobs if job.kind in ("photo", "video") and not job.passed_over]
        if not any(job.writes for job in self.tiles):
            cause = f"{self.tiles[0].source}: {self.tiles[0].refused}" if self.tiles else f"{inputs[0]}: no pictures"
            raise UserError(cause)
        if self.output.resolve() in map(Path.resolve, {job.source.parent for job in self.tiles}):
            raise UserError(f"{self.output}: holds some of the inputs; choose another output folder")


def _place_outside(inputs: Sequence[Path]) -> Path:
    """The current folder, or the nearest one above it that is not part of the inputs."""
    folders = {given.resolve() for given in inputs if given.is_dir()}
    here = Path.cwd().resolve()
    inside = [place for place in (here, *here.parents) if place in folders]
    return inside[-1].parent if inside else Path()
