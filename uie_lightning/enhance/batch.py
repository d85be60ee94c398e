"""Working through a list of jobs, where one bad file does not stop the rest."""

import os
import shutil
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from uie_lightning.enhance.comparison import write_comparison
from uie_lightning.enhance.ledger import Ledger
from uie_lightning.enhance.looks import Look, Looks
from uie_lightning.enhance.outcomes import Outcome, Status
from uie_lightning.enhance.photos import correct_motion, correct_photos
from uie_lightning.enhance.plan import Job, check_file
from uie_lightning.enhance.samples import preview
from uie_lightning.errors import FULL_DISK, UserError, is_full_disk, is_out_of_memory
from uie_lightning.media.atomic import atomic_path
from uie_lightning.media.ownership import owned
from uie_lightning.media.photo_reader import read_photo
from uie_lightning.media.photo_writer import DEFAULT_QUALITY, write_photo
from uie_lightning.stopping import raise_if_stopped

# The codecs use one core each, so two photos go at once. More would multiply the memory that large photos need.
PHOTO_WORKERS = 2

Replace = Literal["nothing", "outdated", "everything"]


@dataclass(frozen=True, kw_only=True)
class Encoding:
    quality: int = DEFAULT_QUALITY
    crf: int = 18
    preset: str = "veryfast"
    sdr: bool = False

    def identity(self, kind: str) -> dict[str, Any]:
        """What bears on a photo or a video. Fields that ledgers once lacked count only when they are set."""
        values = asdict(self)
        photo, video = {"quality": values.pop("quality")}, {name: values.pop(name) for name in ("crf", "preset")}
        later = {name: value for name, value in values.items() if value != getattr(Encoding, name)}
        return photo if kind == "photo" else video | later


class _Stopped(BaseException):
    """Unwinds a clip, past every handler of faults."""


class Batch:
    def __init__(
        self,
        looks: Looks,
        output: Path,
        *,
        encoding: Encoding | None = None,
        replace: Replace = "nothing",
        on_frame: Callable[[Job, float], object] = lambda job, seconds: None,
        on_note: Callable[[str], object] = lambda line: None,
    ) -> None:
        """`replace="outdated"` replaces an output only if it is ours, from the same input and with other settings."""
        self._looks, self._output, self._encoding, self._replace = looks, output, encoding or Encoding(), replace
        self._on_frame, self._on_note = on_frame, on_note
        self._stopping = threading.Event()
        self._failed: set[Job] = set()

    def stop(self) -> None:
        """From any thread. A clip ends at its next frame and leaves no file; the jobs that are left are `stopped`."""
        self._stopping.set()

    def dry_run(self, jobs: Sequence[Job]) -> Generator[Outcome, None, None]:
        """What `run` would do, as far as can be told without decoding. Nothing is written."""
        for name in self._looks.inputs:
            self._looks.model(name)
        yield from map(partial(self._attempt, Ledger(self._output), writing=False), jobs)

    def run(self, jobs: Sequence[Job]) -> Generator[Outcome, None, None]:
        """One outcome for each job, photos first. The output folder is held until this ends or is closed."""
        self._looks.prepare()
        light = all(self._looks.model(name).corrector.light for name in self._looks.inputs)
        if not light:
            from uie_lightning.speed.hardware import reuse_freed_memory  # Imports PyTorch.

            reuse_freed_memory()
        with owned(self._output):
            for line in self._looks.keep():
                self._on_note(line)
            attempt = partial(self._attempt, Ledger(self._output), writing=True)
            pool = ThreadPoolExecutor(PHOTO_WORKERS)
            try:
                # Slow work stays in the calling thread, where Ctrl-C can stop it.
                yield from (pool.map if light else map)(attempt, [job for job in jobs if job.kind == "photo"])
            finally:
                pool.shutdown(cancel_futures=True)
            yield from map(attempt, [job for job in jobs if job.kind != "photo"])

    def _attempt(self, ledger: Ledger, job: Job, *, writing: bool) -> Outcome:
        try:
            return self._do(ledger, job, writing)
        except _Stopped:
            return Outcome(job, "stopped")
        except Exception as error:  # Whatever a strange file sets off in a decoder, the others are still due.
            raise_if_stopped()
            if is_full_disk(error):
                raise UserError(f"{job.target}: {FULL_DISK}") from error
            self._failed.add(job)
            return Outcome(job, "failed", [self._explain(job, error)])

    def _explain(self, job: Job, error: Exception) -> str:
        if isinstance(error, UserError):
            return str(error).removeprefix(f"{job.source}: ")
        if is_out_of_memory(error):
            advice = "leave out --native" if self._looks.native else "close other programs or use a smaller copy"
            return f"out of memory; {advice}"
        cause = getattr(error, "strerror", None) or f"{type(error).__name__}: {' '.join(str(error).split())}"
        return f"{cause}, while making {job.target}"

    def _do(self, ledger: Ledger, job: Job, writing: bool) -> Outcome:
        if job.passed_over or job.shows in self._failed:
            return Outcome(job, "passed over")
        self._check_stopping()
        if job.refused:
            raise UserError(job.refused)
        read = check_file(job.source).stat()
        if self._replace != "everything" and job.target.exists():
            objection = ledger.objection(job.source, job.target, self._settings(job))
            if objection is None:
                return Outcome(job, "already done")
            if not (objection.outdated and self._replace == "outdated"):
                options = "--update or --overwrite" if objection.outdated else "--overwrite"
                raise UserError(f"{job.target} exists and {objection.reason}; it is kept, unless you pass {options}")
        status = self._status(job)
        if not writing:
            return Outcome(job, status)
        with atomic_path(job.target) as unfinished:
            warnings = self._write(job, status, unfinished)
            os.utime(unfinished, ns=(read.st_atime_ns, read.st_mtime_ns))
            ledger.record(job.source, job.target, self._settings(job), read=read, written=unfinished)
        return Outcome(job, status, warnings)

    def _check_stopping(self) -> None:
        if self._stopping.is_set():
            raise _Stopped

    def _settings(self, job: Job) -> dict[str, Any]:
        kind = (job.shows or job).kind
        return {} if kind == "annotation" else self._looks.identity(job.name) | self._encoding.identity(kind)

    def _status(self, job: Job) -> Status:
        if job.kind == "comparison":
            return "written"
        # Encoding again would change the pixels.
        unchanged = self._looks.sheet.controls(job.name).strength == 0 and job.source.suffix == job.target.suffix
        unchanged &= not (self._encoding.sdr and job.kind == "video")
        return "copied" if job.kind == "annotation" or unchanged else "corrected"

    def _write(self, job: Job, status: Status, path: Path) -> list[str]:
        """Return warnings."""
        if status == "corrected":
            write = self._write_photo if job.kind == "photo" else self._write_video
            return write(job, self._looks.of(job.name), path)
        if job.shows is not None:
            write_comparison(job.source, job.shows.target, path)
            return []
        if job.kind != "annotation":
            preview(job.source, side=1)  # A damaged file is still reported.
        shutil.copyfile(job.source, path)
        return []

    def _write_photo(self, job: Job, look: Look, path: Path) -> list[str]:
        (photo,) = correct_photos([read_photo(job.source)], look.corrector, look.strength)
        photo = correct_motion(photo, look.corrector, look.strength)
        write_photo(photo, path, quality=self._encoding.quality)
        return list(photo.losses)

    def _write_video(self, job: Job, look: Look, path: Path) -> list[str]:
        from uie_lightning.enhance.videos import correct_clip  # Photos start sooner without PyAV.

        return correct_clip(
            job.source,
            path,
            look.corrector,
            strength=look.strength,
            native=self._looks.native,
            crf=self._encoding.crf,
            preset=self._encoding.preset,
            sdr=self._encoding.sdr,
            on_frame=partial(self._frame_done, job),
        )

    def _frame_done(self, job: Job, seconds: float) -> None:
        self._check_stopping()
        self._on_frame(job, seconds)
