"""Each whole command, on the way from scenes to a paper's figure, beside the time that PyTorch takes to import."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import cv2

from uie_lightning.bench.processes import UIE
from uie_lightning.bench.subjects import scene
from uie_lightning.bench.timing import Row, comparison_row, median_seconds
from uie_lightning.errors import UserError

_PAIRS = "data=paired data.inputs=pairs/input data.references=pairs/reference"
_TRAIN = f"train model=tonefield {_PAIRS} recipe.epochs=1 hydra.run.dir=runs/trained"
_REFUSED = "train, a misspelt override"
# In the order in which each makes what the next reads.
_COMMANDS = {
    "train --help": "train --help",
    _REFUSED: "train optim.rl=1",
    "synthesize": "uie synthesize scenes -o pairs",
    "train, one epoch": _TRAIN,
    "train, a finished run": _TRAIN,
    "evaluate": f"evaluate model=udcp {_PAIRS} hydra.run.dir=runs/udcp",
    "enhance": "uie enhance pairs/input -o corrected",
    "score": "uie score corrected --reference pairs/reference",
    "audit": "uie audit pairs/input -o audit",
    "report": "uie report runs",
    "figure": "uie figure runs/trained",
    "export a table": "uie export pairs/input -o look.cube",
    "export to ONNX": "uie export --model runs/trained/checkpoints/best.ckpt -o network.onnx",
    "trust": "uie trust",
}


def command_rows(scenes: int) -> Iterator[Row]:
    """Each scene gives three pairs. Each command runs once, since most would do less the second time."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _write_scenes(folder / "scenes", scenes)
        (floor,) = median_seconds(lambda: subprocess.run([sys.executable, "-c", "import torch"], check=True), repeats=3)
        environment = os.environ | {"UIE_CACHE_DIR": str(folder / "cache"), "UIE_DATA_DIR": scratch}
        for name, command in _COMMANDS.items():
            start = time.perf_counter()
            done = subprocess.run(_arguments(command), cwd=folder, env=environment, capture_output=True, text=True)
            seconds = time.perf_counter() - start
            if bool(done.returncode) != (name == _REFUSED):
                raise UserError(f"`{command}` ended with exit code {done.returncode}: {done.stderr.strip()[-300:]}")
            yield comparison_row(f"{name}, {3 * scenes} pairs", seconds, baseline="import torch", baseline_value=floor)


def _arguments(command: str) -> list[str]:
    program, *rest = command.split()
    start = ["-c", UIE] if program == "uie" else ["-m", f"uie_lightning.{program}"]
    return [sys.executable, *start, *rest]


def _write_scenes(folder: Path, count: int) -> None:
    for side in ("images", "depths"):
        (folder / side).mkdir(parents=True)
    for index in range(count):
        pixels = scene(320, 240, index)
        cv2.imwrite(str(folder / "images" / f"{index}.png"), pixels)
        cv2.imwrite(str(folder / "depths" / f"{index}.png"), cv2.blur(pixels[..., 1], (15, 15)))
