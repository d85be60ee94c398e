"""What becomes of every file, decided before any work starts."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal

from uie_lightning.enhance.ledger import LEDGER_NAME, Ledger
from uie_lightning.enhance.sheet import SHEET_NAME
from uie_lightning.errors import UserError
from uie_lightning.media.atomic import check_folder
from uie_lightning.media.folders import find_files
from uie_lightning.media.suffixes import PHOTO_SUFFIXES, VIDEO_SUFFIXES, output_suffix

Kind = Literal["photo", "video", "annotation", "other file", "folder", "comparison"]

# These cannot be corrected. They fail, since a picture must not be passed over like a camera's index files.
_UNSUPPORTED: dict[str, Kind] = {
    **dict.fromkeys((".3fr", ".crw", ".erf", ".iiq", ".kdc", ".mrw", ".rwl", ".sr2", ".srf", ".x3f"), "photo"),
    **dict.fromkeys((".exr", ".hdr", ".insp", ".jp2", ".psd"), "photo"),
    **dict.fromkeys((".3g2", ".asf", ".braw", ".crm", ".dv", ".flv", ".m2t", ".mod", ".ogv", ".osv"), "video"),
    **dict.fromkeys((".r3d", ".tod", ".vob"), "video"),
}
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(PHOTO_SUFFIXES | {".mpo", ".pgm", ".ppm"}, "photo"),
    **dict.fromkeys(VIDEO_SUFFIXES, "video"),
    **dict.fromkeys((".csv", ".json", ".names", ".srt", ".txt", ".xml", ".xmp", ".yaml", ".yml"), "annotation"),
}
_IN_OUTPUT = "in the output folder"
_THUMBNAIL_FOLDERS = frozenset({"thmbnl", "avchdtn", "@eadir"})


@dataclass(frozen=True)
class Job:
    kind: Kind
    name: str
    """The input's path below the folder that was given, by which a sheet of controls knows it."""
    source: Path
    target: Path
    passed_over: str | None = None
    """Why nothing needs doing."""
    refused: str | None = None
    """Why it cannot be done."""
    shows: "Job | None" = None
    """For a comparison: the job whose output it shows."""

    @property
    def writes(self) -> bool:
        return self.passed_over is None and self.refused is None


def plan_jobs(inputs: Sequence[Path], output: Path, *, compare: bool = False, annotations: bool = False) -> list[Job]:
    """One job for each file that is given or lies in a given folder, and then the comparisons. Nothing is written."""
    check_folder(output)
    if _KINDS.get(output.suffix.lower()) in ("photo", "video") and not output.is_dir():
        raise UserError(f"{output}: -o names a folder, in which each file keeps its name; try -o {output.stem}")
    place = _placer()
    jobs: dict[tuple[str, Path], Job] = {}
    for given in inputs:
        own = _folder_jobs(given, output, annotations) if given.is_dir() else [_file_job(given, output, annotations)]
        # A file named twice, as overlapping patterns do, is still one job.
        jobs |= {(place(job.source), output / job.name): job for job in _refuse_clashes(own)}
    planned = _keep_apart(list(jobs.values()))
    if compare:
        planned += [_comparison(job, output) for job in pictures(planned)]
    _check_targets(planned, place)
    return planned


def pictures(jobs: Sequence[Job]) -> list[Job]:
    """The photos and clips that are to be corrected."""
    return [job for job in jobs if job.kind in ("photo", "video") and job.writes]


def sources(jobs: Sequence[Job]) -> dict[str, Path]:
    return {job.name: job.source for job in pictures(jobs)}


def pictures_in(given: Path) -> list[Path]:
    """The photos and clips of a folder that would be corrected, or the one file."""
    return list(sources(_folder_jobs(given, given, False)).values()) if given.is_dir() else [given]


def is_clip(path: Path) -> bool:
    return _KINDS.get(path.suffix.lower()) == "video"


def check_file(path: Path) -> Path:
    """Opening a pipe would wait for ever."""
    if not path.is_file():
        cause = "not an ordinary file, or a broken link" if os.path.lexists(path) else "no such file or folder"
        raise UserError(f"{path}: {cause}")
    return path


def _folder_jobs(folder: Path, output: Path, annotations: bool) -> list[Job]:
    results, depth = Path(os.path.realpath(output)), len(folder.parts)
    holds_output = not folder.resolve().is_relative_to(results)

    @cache
    def survey(parent: Path) -> tuple[bool, bool, list[Ledger]]:
        """Whether it is part of the output, whether it holds thumbnails, and the ledgers that may list its files."""
        places = [folder.joinpath(*parent.parts[depth:end]) for end in range(depth + 1, len(parent.parts) + 1)]
        return (
            holds_output and parent.resolve().is_relative_to(results),
            any(place.name.casefold() in _THUMBNAIL_FOLDERS for place in places),
            [ledger(place) for place in places if (place / LEDGER_NAME).is_file()],
        )

    def note_unreadable(path: Path, cause: str) -> None:
        name = "/".join(path.parts[depth:])
        jobs.append(Job("folder", name, path, output / name, refused=f"the folder cannot be read ({cause})"))

    ledger = cache(Ledger)
    jobs: list[Job] = []
    for file in find_files(folder, on_unreadable=note_unreadable):
        is_output, is_thumbnail, ledgers = survey(file.parent)
        if is_output and (file.name == SHEET_NAME or ledger(results).lists(file.parent.resolve() / file.name)):
            continue
        job = _job(file, "/".join(file.parts[depth:]), output, _KINDS.get(file.suffix.lower(), "other file"))
        if is_output:
            job = replace(job, passed_over=_IN_OUTPUT)
        elif job.kind == "other file" or file.name == SHEET_NAME:
            job = replace(job, kind="other file", passed_over=file.suffix.lower() or "no extension")
        elif job.kind == "annotation" and not annotations:
            job = replace(job, passed_over="--copy-annotations copies them")
        elif any(one.lists(file) for one in ledgers):
            job = replace(job, passed_over="an earlier run's output")
        elif is_thumbnail:
            job = replace(job, passed_over="thumbnails")
        jobs.append(job)
    if not any(job.kind in ("photo", "video", "folder") for job in jobs if job.passed_over != _IN_OUTPUT):
        raise UserError(f"{folder}: the folder holds no photos or videos")
    return jobs


def _file_job(file: Path, output: Path, annotations: bool) -> Job:
    """A file that is named is tried, whatever its extension."""
    kind = _KINDS.get(file.suffix.lower(), "photo")
    return _job(file, file.name, output, "photo" if kind == "annotation" and not annotations else kind)


def _job(source: Path, name: str, output: Path, kind: Kind) -> Job:
    suffix, target = source.suffix, output / name
    if suffix.lower() not in _KINDS and (other := _UNSUPPORTED.get(suffix.lower())):
        form = "DNG, TIFF or JPEG" if other == "photo" else "MP4 or MOV"
        return Job(other, name, source, target, refused=f"this format is not supported; save it as {form} first")
    return Job(
        kind, name, source, target if output_suffix(suffix) == suffix else target.with_suffix(output_suffix(suffix))
    )


def _refuse_clashes(jobs: Sequence[Job]) -> Iterator[Job]:
    """Within one folder, a clash is the fault of those files and not of the command."""
    first: dict[str, Job] = {}
    for job in jobs:
        other = first.setdefault(job.name.casefold(), job) if job.writes else job
        yield job if other is job else replace(job, refused=f"differs from {other.name} only in case; rename one")


def _keep_apart(jobs: list[Job]) -> list[Job]:
    """A file that changes format keeps its old extension too, where another would have the same name."""
    writers = Counter(str(job.target).casefold() for job in jobs if job.writes)
    return [
        replace(job, target=job.target.with_name(job.source.name + job.target.suffix))
        if writers[str(job.target).casefold()] > 1 and job.source.suffix != job.target.suffix
        else job
        for job in jobs
    ]


def _comparison(job: Job, output: Path) -> Job:
    target = output / "compare" / job.target.relative_to(output)
    if target.suffix.lower() not in (".jpg", ".jpeg"):
        target = target.with_name(f"{target.name}.jpg")
    return Job("comparison", job.name, job.source, target, shows=job)


def _placer() -> Callable[[Path], str]:
    """Where a path really leads. Each folder is resolved once, since that takes a call for every level."""
    resolve_folder = cache(os.path.realpath)

    def place(path: Path) -> str:
        return os.path.realpath(path) if path.is_symlink() else f"{resolve_folder(path.parent)}{os.sep}{path.name}"

    return place


def _check_targets(jobs: Sequence[Job], place: Callable[[Path], str]) -> None:
    # Case is ignored, as memory cards, macOS and Windows ignore it.
    given = {place(job.source).casefold() for job in jobs if job.passed_over != _IN_OUTPUT}
    writers: dict[str, Job] = {}
    for job in (job for job in jobs if job.writes):
        if (target := place(job.target).casefold()) in given:
            raise UserError(f"{job.target}: is one of the inputs and would be replaced; choose another output folder")
        if (other := writers.setdefault(target, job)) is not job:
            raise UserError(f"{other.source} and {job.source} would both be written to {job.target}; run them apart")
