"""Working through a list of jobs, where one bad file does not stop the rest."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Literal

import torch

from uie_lightning.enhance.comparison import previews, write_comparison
from uie_lightning.enhance.correctors import FieldCorrector, build_corrector
from uie_lightning.enhance.ledger import Ledger
from uie_lightning.enhance.photos import check_strength, correct_photos
from uie_lightning.enhance.plan import Job, small_groups
from uie_lightning.errors import FULL_DISK, UserError, is_full_disk, is_out_of_memory
from uie_lightning.media.atomic import atomic_path
from uie_lightning.media.photo import Photo
from uie_lightning.media.photo_reader import read_photo
from uie_lightning.media.photo_writer import write_photo
from uie_lightning.speed.hardware import reuse_freed_memory
from uie_lightning.weights.store import StoredModel, model_digest

# The codecs use one core each, so two photos go at once. More would multiply the memory that large photos need.
PHOTO_WORKERS = 2
_SMALL_PIXELS = 2_100_000


@dataclass(frozen=True)
class Outcome:
    job: Job
    status: Literal["written", "already done", "failed"]
    messages: Sequence[str] = ()


class Batch:
    def __init__(
        self,
        *,
        model: StoredModel,
        output: Path,
        strength: float = 1.0,
        native: bool = False,
        device: str = "cpu",
        quality: int,
        crf: int,
        preset: str,
        overwrite: bool = False,
        on_frame: Callable[[Job, float], object] = lambda job, seconds: None,
    ) -> None:
        check_strength(strength)
        self._corrector = build_corrector(model, native=native, device=device)
        if not isinstance(self._corrector, FieldCorrector):
            reuse_freed_memory()
        self._ledger = Ledger(output)
        self._strength, self._native, self._overwrite, self._on_frame = strength, native, overwrite, on_frame
        self._quality, self._crf, self._preset = quality, crf, preset
        shared = {
            "version": version("uie-lightning"),
            "model": model_digest(model),
            "strength": strength,
            "native": native,
        }
        self._settings = {"photo": shared | {"quality": quality}, "video": shared | {"crf": crf, "preset": preset}}
        self._failed: set[Job] = set()

    def run(self, jobs: Sequence[Job]) -> Iterator[Outcome]:
        """Photos come first. A comparison follows what it shows, and is left out if that failed."""
        light, threads = isinstance(self._corrector, FieldCorrector), torch.get_num_threads()
        # On a thumbnail, more threads only spin on cores that the codecs need.
        torch.set_num_threads(1 if light else threads)
        pool = ThreadPoolExecutor(PHOTO_WORKERS)
        try:
            # Slow work stays in the main thread, where Ctrl-C can stop it.
            photos = [job for job in jobs if job.kind == "photo"]
            if light and self._strength:
                yield from chain.from_iterable(pool.map(self._attempt_together, small_groups(photos)))
            else:
                yield from map(self._attempt, photos)
            yield from (self._attempt(job) for job in jobs if job.kind != "photo" and job.shows not in self._failed)
        finally:
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(threads)

    def _attempt_together(self, jobs: Sequence[Job]) -> list[Outcome]:
        """A photo that cannot join the others is attempted alone, which also reports its fault."""
        photos: dict[Job, Photo] = {}
        for job in jobs if len(jobs) > 1 else ():
            if not job.target.exists():
                with suppress(UserError):
                    photos[job] = read_photo(job.source, most_pixels=_SMALL_PIXELS)
        corrected = correct_photos(list(photos.values()), self._corrector, self._strength) if photos else []
        ready = dict(zip(photos, corrected, strict=True))
        return [self._attempt(job, ready.get(job)) for job in jobs]

    def _attempt(self, job: Job, corrected: Photo | None = None) -> Outcome:
        try:
            return self._do(job, corrected)
        except UserError as error:
            message = str(error) if str(error).startswith(str(job.source)) else f"{job.source}: {error}"
        except Exception as error:
            if is_full_disk(error):
                raise UserError(f"{job.target}: {FULL_DISK}") from error
            if is_out_of_memory(error):
                advice = "leave out --native" if self._native else "close other programs or use a smaller copy"
                message = f"{job.source}: out of memory; {advice}"
            elif isinstance(error, OSError):
                message = f"{job.source}: {error.strerror or error}, while making {job.target}"
            else:
                raise
        self._failed.add(job)
        return Outcome(job, "failed", [message])

    def _do(self, job: Job, corrected: Photo | None) -> Outcome:
        if not job.source.is_file():
            raise UserError("no such file or folder")
        settings = self._settings.get((job.shows or job).kind, {})
        if job.target.exists():
            objection = self._ledger.objection(job.source, job.target, settings)
            if objection is None:
                return Outcome(job, "already done")
            if not self._overwrite:
                raise UserError(f"{job.target} exists and {objection}; pass --overwrite to replace it")
        with atomic_path(job.target) as partial:
            warnings = self._write(job, partial, corrected)
            self._ledger.record(job.source, job.target, settings, written=partial)
        return Outcome(job, "written", [f"{job.source}: {warning}" for warning in warnings])

    def _write(self, job: Job, path: Path, corrected: Photo | None) -> list[str]:
        if job.shows is not None:
            write_comparison(job.source, job.shows.target, path)
        elif job.kind == "annotation":
            shutil.copyfile(job.source, path)
        elif self._strength == 0 and job.source.suffix == job.target.suffix:
            # Encoding again would change the pixels. Reading first still reports a damaged file.
            previews(job.source, frames=1, side=1)
            shutil.copyfile(job.source, path)
        elif job.kind == "photo":
            photo = corrected or correct_photos([read_photo(job.source)], self._corrector, self._strength)[0]
            write_photo(photo, path, quality=self._quality)
        else:
            return self._write_video(job, path)
        return []

    def _write_video(self, job: Job, path: Path) -> list[str]:
        # Photos start sooner without PyAV.
        from uie_lightning.enhance.videos import FrameCorrector
        from uie_lightning.media.video_frames import Planes
        from uie_lightning.media.video_writer import transcode

        correct = FrameCorrector(self._corrector, strength=self._strength, native=self._native)

        def change(planes: Planes) -> None:
            correct(planes)
            self._on_frame(job, planes.seconds)

        return transcode(job.source, path, change, crf=self._crf, preset=self._preset)
