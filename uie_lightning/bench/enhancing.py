"""What correcting frames, photos and video costs, and how steady and faithful the fast paths are."""

import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np
import torch
from PIL import Image

from uie_lightning.bench.subjects import scene
from uie_lightning.bench.timing import Row, comparison_row, median_seconds
from uie_lightning.enhance.batch import PHOTO_WORKERS, Batch
from uie_lightning.enhance.correctors import TwoStepCorrector
from uie_lightning.enhance.looks import Looks
from uie_lightning.enhance.models import open_model
from uie_lightning.enhance.on_device import correct_frames
from uie_lightning.enhance.pixels import limit_size
from uie_lightning.enhance.plan import Job, plan_jobs, sources
from uie_lightning.enhance.sheet import Sheet
from uie_lightning.enhance.smoothing import steady
from uie_lightning.enhance.videos import ClipFrame
from uie_lightning.errors import UserError
from uie_lightning.media.photo import Photo
from uie_lightning.media.photo_reader import read_photo
from uie_lightning.media.photo_writer import DEFAULT_QUALITY, write_photo
from uie_lightning.media.video_frames import Planes
from uie_lightning.media.video_reader import open_clip
from uie_lightning.media.video_writer import transcode
from uie_lightning.weights.store import load_model

_CRF, _PRESET = 18, "veryfast"

Work = Callable[[Sequence[Job], Path], None]


def frame_rows(model: str, *, repeats: int) -> list[Row]:
    """One 1080p frame, uint8 to uint8."""
    pixels = scene(1920, 1080)
    frames = torch.from_numpy(pixels).permute(2, 0, 1)[None].contiguous()
    ways = (
        partial(open_model(model).corrector.correct, pixels),
        partial(correct_frames, load_model(model).network, frames),
    )
    # Not in turns: PyTorch's threads keep spinning after its pass, which would slow the other.
    ours, plain = (median_seconds(way, repeats=repeats)[0] for way in ways)
    return [comparison_row("1080p frame", ours, baseline="the network in plain PyTorch", baseline_value=plain)]


def photo_rows(model: str, folder: Path | None, *, repeats: int) -> list[Row]:
    """A folder of photos that Pillow reads; without one, four generated JPEGs of 12 megapixels."""
    with tempfile.TemporaryDirectory() as scratch:
        if folder is None:
            folder, photo = Path(scratch, "photos"), Photo(pixels=scene(4000, 3000), format="JPEG")
            for index in range(4):
                write_photo(photo, folder / f"{index}.jpg")
        baselines: dict[str, Work] = {
            "re-encoding unchanged with Pillow": partial(_recode_photos, _recode_with_pillow),
            "re-encoding unchanged with our codecs": partial(_recode_photos, _recode_with_our_codecs),
        }
        return _batch_rows(model, folder, "photo", baselines, repeats)


def video_rows(model: str, clip: Path | None, *, repeats: int) -> list[Row]:
    if clip is None:
        with tempfile.TemporaryDirectory() as scratch:
            clips = {lines: _write_clip(Path(scratch, f"{lines}.mp4"), lines) for lines in (360, 1080)}
            return [
                row | {"name": f"{row['name']}, {lines} lines"}
                for lines, path in clips.items()
                for row in video_rows(model, path, repeats=repeats)
            ]
    rows = _batch_rows(model, clip, "video", {"re-encoding unchanged": _recode_videos}, repeats)
    corrector = open_model(model).corrector
    if not isinstance(corrector, TwoStepCorrector):
        return rows
    smoothed, raw = flicker(corrector, clip)
    return [*rows, comparison_row("flicker", smoothed, baseline="no smoothing", baseline_value=raw, unit="levels")]


def flicker(corrector: TwoStepCorrector, path: Path) -> tuple[float, float]:
    """How much the correction changes between frames, in 8-bit levels, with smoothing and without.

    Each frame is corrected with its own coefficients and with those of the frame before, so motion does not count.
    Cuts do count.
    """
    previous, changes = None, []
    with open_clip(path) as clip:
        for frame, smoothed in steady((ClipFrame(Planes.of(one)) for one in clip.frames()), corrector):
            pixels = frame.pixels()
            current = smoothed, corrector.estimate(pixels)
            # 16 bits, so that rounding neither hides nor adds small changes.
            probe = limit_size(pixels, 320).astype(np.uint16) * (65535 // np.iinfo(pixels.dtype).max)
            if previous is not None:
                pairs = zip(previous, current, strict=True)
                changes.append([cv2.absdiff(*(corrector.apply(probe, one) for one in pair)).mean() for pair in pairs])
            previous = current
        if not changes:
            raise UserError("needs at least two frames")
    with_smoothing, without = np.mean(changes, 0) / 257
    return float(with_smoothing), float(without)


def _write_clip(path: Path, height: int) -> Path:
    """Two seconds of a pan, in 16:9."""
    width, frames, step = height * 16 // 9, 60, height // 120
    pixels = scene(width + step * frames, height)
    with av.open(str(path), "w") as file:
        video = file.add_stream("libx264", 30, {"crf": str(_CRF), "preset": _PRESET}, width=width, height=height)
        for left in range(0, step * frames, step):
            file.mux(video.encode(av.VideoFrame.from_ndarray(pixels[:, left : left + width].copy(), format="rgb24")))
        file.mux(video.encode())
    return path


def _batch_rows(model: str, source: Path, kind: str, baselines: dict[str, Work], repeats: int) -> list[Row]:
    def in_new_folder(work: Work) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            jobs = plan_jobs([source], Path(scratch), compare=False, annotations=False)
            if not (jobs := [job for job in jobs if job.kind == kind]):
                raise UserError(f"{source}: no {kind} found")
            work(jobs, Path(scratch))

    def correct(jobs: Sequence[Job], output: Path) -> None:
        for outcome in Batch(Looks(Sheet().set(model=model), sources(jobs)), output).run(jobs):
            if outcome.status == "failed":
                raise UserError(f"{outcome.job.source}: {outcome.messages[0]}")

    calls = [partial(in_new_folder, work) for work in (correct, *baselines.values())]
    ours, *others = median_seconds(*calls, repeats=repeats)
    return [
        comparison_row(kind, ours, baseline=name, baseline_value=seconds, time_ratio=ours / seconds)
        for name, seconds in zip(baselines, others, strict=True)
    ]


def _recode_photos(recode: Callable[[Job], None], jobs: Sequence[Job], output: Path) -> None:
    with ThreadPoolExecutor(PHOTO_WORKERS) as pool:
        list(pool.map(recode, jobs))


def _recode_with_pillow(job: Job) -> None:
    job.target.parent.mkdir(parents=True, exist_ok=True)
    with Image.open(job.source) as image:
        image.save(job.target, image.format, quality=DEFAULT_QUALITY, compress_level=1)


def _recode_with_our_codecs(job: Job) -> None:
    write_photo(read_photo(job.source), job.target)


def _recode_videos(jobs: Sequence[Job], output: Path) -> None:
    for job in jobs:
        transcode(job.source, job.target, iter, crf=_CRF, preset=_PRESET)
