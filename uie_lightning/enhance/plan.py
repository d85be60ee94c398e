"""Which files to write, decided before any work starts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from uie_lightning.errors import UserError
from uie_lightning.media.atomic import check_folder
from uie_lightning.media.folders import IMAGE_SUFFIXES, find_files
from uie_lightning.media.photo_reader import RAW_SUFFIXES

Kind = Literal["photo", "video", "annotation", "comparison"]

_KEPT_CONTAINERS = frozenset({".m4v", ".mkv", ".mov", ".mp4"})
VIDEO_SUFFIXES = _KEPT_CONTAINERS | {".3gp", ".avi", ".m2ts", ".mpeg", ".mpg", ".mts", ".mxf", ".ts", ".webm", ".wmv"}
_MEDIA_SUFFIXES = IMAGE_SUFFIXES | RAW_SUFFIXES | VIDEO_SUFFIXES
_ANNOTATION_SUFFIXES = frozenset({".csv", ".json", ".names", ".txt", ".xml", ".yaml", ".yml"})
_GROUP_FILES, _GROUP_BYTES = 16, 1_500_000


@dataclass(frozen=True)
class Job:
    kind: Kind
    source: Path
    target: Path
    # For a comparison: the job whose output it shows.
    shows: "Job | None" = None


def plan_jobs(inputs: Sequence[Path], output: Path, *, compare: bool, annotations: bool) -> list[Job]:
    check_folder(output)
    jobs = []
    for given in inputs:
        if given.is_dir():
            files = _folder_contents(given, output, annotations)
            jobs += [_job(file, output / file.relative_to(given), annotations) for file in files]
        else:
            jobs.append(_job(given, output / given.name, annotations))
    # A file named twice, as overlapping patterns do, is still one job.
    jobs = list({(job.source.resolve(), job.target): job for job in jobs}.values())
    if compare:
        jobs += [_comparison(job, output) for job in jobs if job.kind != "annotation"]
    _check_targets(jobs)
    return jobs


def small_groups(jobs: Sequence[Job]) -> Iterator[list[Job]]:
    """Consecutive jobs, as many at a time as a worker finishes in a moment. A large file is alone."""
    group: list[Job] = []
    size = 0
    for job in jobs:
        own = job.source.stat().st_size if job.source.is_file() else 0
        if group and (size + own > _GROUP_BYTES or len(group) == _GROUP_FILES):
            yield group
            group, size = [], 0
        group.append(job)
        size += own
    if group:
        yield group


def _folder_contents(folder: Path, output: Path, annotations: bool) -> list[Path]:
    files = find_files(folder, _MEDIA_SUFFIXES | _ANNOTATION_SUFFIXES if annotations else _MEDIA_SUFFIXES)
    results = output.resolve()
    if not folder.resolve().is_relative_to(results):
        files = [file for file in files if not file.parent.resolve().is_relative_to(results)]
    if not any(file.suffix.lower() in _MEDIA_SUFFIXES for file in files):
        raise UserError(f"{folder}: the folder holds no photos or videos")
    return files


def _job(source: Path, target: Path, annotations: bool) -> Job:
    suffix = source.suffix.lower()
    if annotations and suffix in _ANNOTATION_SUFFIXES:
        return Job("annotation", source, target)
    if suffix in VIDEO_SUFFIXES:
        return Job("video", source, target if suffix in _KEPT_CONTAINERS else target.with_suffix(".mp4"))
    return Job("photo", source, target.with_suffix(".tif") if suffix in RAW_SUFFIXES else target)


def _comparison(job: Job, output: Path) -> Job:
    target = output / "compare" / job.target.relative_to(output)
    if target.suffix.lower() not in (".jpg", ".jpeg"):
        target = target.with_name(f"{target.name}.jpg")
    return Job("comparison", job.source, target, shows=job)


def _check_targets(jobs: Sequence[Job]) -> None:
    # Case is ignored, as memory cards, macOS and Windows ignore it.
    sources = {str(job.source.resolve()).casefold() for job in jobs}
    writers: dict[str, Job] = {}
    for job in jobs:
        place = str(job.target.resolve()).casefold()
        if place in sources:
            raise UserError(f"{job.target}: is one of the inputs and would be replaced; choose another output folder")
        if (other := writers.setdefault(place, job)) is not job:
            raise UserError(f"{other.source} and {job.source} would both be written to {job.target}; run them apart")
