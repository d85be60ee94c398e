"""What the whole of `uie enhance` costs for one file, from the start of Python to its end."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import psutil

from uie_lightning.bench.processes import UIE, peak_megabytes
from uie_lightning.bench.subjects import scene
from uie_lightning.bench.timing import Row, comparison_row, median_seconds
from uie_lightning.enhance.batch import Encoding
from uie_lightning.enhance.plan import check_file, is_clip
from uie_lightning.errors import UserError
from uie_lightning.media.photo import Photo
from uie_lightning.media.photo_writer import write_photo

_SIZES = {"1.3 megapixels": (1280, 1024), "20 megapixels": (5472, 3648)}
# Each takes the input and then the output.
_PILLOW = f"import sys; from PIL import Image; Image.open(sys.argv[1]).save(sys.argv[2], quality={Encoding.quality})"
_RECODE = (
    "import sys, pathlib; from uie_lightning.media.video_writer import transcode;"
    "transcode(*map(pathlib.Path, sys.argv[1:]), lambda frames: frames,"
    f" crf={Encoding.crf}, preset={Encoding.preset!r})"
)


def start_rows(model: str, files: Sequence[Path], *, repeats: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        if not files:
            files = [Path(scratch, f"{name}.jpg") for name in _SIZES]
            for file, size in zip(files, _SIZES.values(), strict=True):
                write_photo(Photo(pixels=scene(*size), format="JPEG"), file)
        for file in map(check_file, files):
            script, tool, suffix = (_RECODE, "PyAV", ".mp4") if is_clip(file) else (_PILLOW, "Pillow", file.suffix)
            ours = UIE, "enhance", file, "-o", Path(scratch, "out"), "--model", model, "--overwrite"
            theirs = script, file, Path(scratch, f"unchanged{suffix}")
            # Measuring memory also brings the files into the disk cache.
            memory: Row = {"peak_mb": _peak(ours), "baseline_peak_mb": _peak(theirs)}
            times = median_seconds(partial(_run, ours), partial(_run, theirs), repeats=repeats, warmups=0)
            yield comparison_row(
                file.stem,
                times[0],
                baseline=f"re-encoding unchanged with {tool}",
                baseline_value=times[1],
                time_ratio=times[0] / times[1],
                **memory,
            )


def _start(script: Sequence[object]) -> psutil.Popen:
    return psutil.Popen([sys.executable, "-c", *map(str, script)], stdout=subprocess.DEVNULL)


def _run(script: Sequence[object]) -> None:
    with _start(script) as process:
        _finish(process)


def _peak(script: Sequence[object]) -> float:
    with _start(script) as process:
        peak = peak_megabytes(process, until=lambda: process.poll() is not None)
        _finish(process)
    return peak


def _finish(process: psutil.Popen) -> None:
    process.communicate()
    if process.returncode:
        raise UserError(f"the measured command ended with exit code {process.returncode}")
