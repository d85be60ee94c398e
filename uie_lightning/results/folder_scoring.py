"""Scoring the images of a folder, whichever program made them."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from rich.console import Console
from rich.progress import track
from torch import Tensor

from uie_lightning.data.image_files import as_planes, have_same_proportions, read_pixels
from uie_lightning.data.name_lists import NameFinder
from uie_lightning.errors import UserError, is_out_of_memory, name_some
from uie_lightning.imaging.fingerprint import fingerprint
from uie_lightning.media.folders import find_images, images_by_stem
from uie_lightning.media.pairing import nearest, pair_stems
from uie_lightning.metrics.patches import Patch, read_patches
from uie_lightning.metrics.results import ScoredImage
from uie_lightning.metrics.scoring import Scorer
from uie_lightning.stopping import raise_if_stopped

_HINTS = 5


@dataclass
class FolderScores:
    images: list[ScoredImage] = field(default_factory=list)
    # One line for each image that could not be scored.
    faults: list[str] = field(default_factory=list)
    # One line for each folder of references or inputs that has files to spare, as when only a test split is scored.
    unused: list[str] = field(default_factory=list)
    sides: set[int] = field(default_factory=set)

    @property
    def image_size(self) -> int | str:
        """Images that are already N x N, as U45's are, compare with images that were resized to that."""
        return min(self.sides) if len(self.sides) == 1 else "native"


def score_folder(
    folder: Path,
    scorer: Scorer,
    *,
    references: Path | None = None,
    inputs: Path | None = None,
    size: int | None = None,
    chart: Path | None = None,
) -> FolderScores:
    """Score what can be scored and name the rest. Files pair by their relative paths without suffixes."""
    scores = FolderScores()
    if references or inputs:
        stems = images_by_stem(folder, scores.faults.append)
    else:
        stems = {str(path): path for path in find_images(folder, scores.faults.append)}
    partners = {other: _Partners(other, stems, folder, scores.unused) for other in (references, inputs) if other}
    names = {path.relative_to(folder).as_posix(): stem for stem, path in stems.items()}
    patches = _patches(chart, {name: stems[stem] for name, stem in names.items()}, scores.unused) if chart else {}
    follows_views = any(metric.needs == "previous view" for metric in scorer.metrics)
    # The output and the input that came last, if they lie in the folder of the next.
    views: dict[Path, tuple[Tensor, Tensor | None]] = {}

    order = sorted(names, key=_as_numbered) if follows_views else list(names)
    for name in track(order, "Scoring", console=Console(stderr=True), transient=True):
        path, charts = stems[names[name]], [patches.get(name, [])] if chart else None
        last, last_input = views.pop(path.parent, (None, None))
        try:
            others = [partners[other].of(names[name], path) if other else None for other in (references, inputs)]
            image, reference, before = _read_alike(path, *others, size=size)
            # An output differs from method to method, so it identifies the test image only when nothing else can.
            identity = next(fingerprint(picture[0]) for picture in (reference, before, image) if picture is not None)
            after = scorer(image, reference, charts=charts, previous=[last])[0]
            raw = None if before is None else scorer(before, reference, charts=charts, previous=[last_input])[0]
        except Exception as error:
            raise_if_stopped()
            if not (isinstance(error, UserError) or is_out_of_memory(error)):
                raise
            too_large = f"{path}: out of memory; --size N scores it smaller"
            scores.faults.append(str(error) if isinstance(error, UserError) else too_large)
            continue
        scores.images.append(ScoredImage(name, identity, None, after, raw))
        scores.sides.update(image.shape[-2:])
        views = {path.parent: (image[0], None if before is None else before[0])} if follows_views else {}
    return scores


class _Partners:
    """The references or the inputs of a folder's images."""

    def __init__(self, other: Path, stems: Collection[str], folder: Path, unused: list[str]) -> None:
        self.folder = other
        self.files = images_by_stem(other, unused.append)
        self.pairs = pair_stems(stems, self.files)
        self.spare = sorted(self.files.keys() - set(self.pairs.values()))
        # Each hint compares a name with all the others, so only the first few get one.
        self.hinted = sorted(set(stems).difference(self.pairs))[:_HINTS]
        if self.spare:
            names = name_some(self.files[stem].relative_to(other) for stem in self.spare)
            unused.append(f"{len(self.spare)} of the images in {other} have no partner in {folder}: {names}")

    def of(self, stem: str, path: Path) -> Path:
        if stem not in self.pairs:
            hint = nearest(stem, self.spare) if stem in self.hinted else ""
            raise UserError(f"{path}: no single file in {self.folder} has the same stem{hint}")
        return self.files[self.pairs[stem]]


def _patches(chart: Path, paths: dict[str, Path], unused: list[str]) -> dict[str, list[Patch]]:
    finder, listed = NameFinder({name: [path] for name, path in paths.items()}), read_patches(chart)
    patches: dict[str, list[Patch]] = {}
    unknown = []
    for entry, own in listed.items():
        if name := finder.find(entry):
            patches.setdefault(name, []).extend(own)
        else:
            unknown.append(entry)
    if unknown:
        fault = f"{chart} lists images that are not there: {name_some(unknown)}{nearest(unknown[0], paths)}"
        if not patches:
            raise UserError(fault)
        unused.append(fault)
    return patches


def _as_numbered(name: str) -> tuple[str, list[int | str]]:
    """Folder by folder, with frame 9 before frame 10."""
    folder, _, file = name.rpartition("/")
    return folder, [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", file))]


def _read_alike(
    path: Path, reference: Path | None, before: Path | None, *, size: int | None
) -> tuple[Tensor, Tensor | None, Tensor | None]:
    pixels = read_pixels(path)
    sides = pixels.shape[:2]

    def read(other: Path | None) -> Tensor | None:
        if other is None:
            return None
        partner = read_pixels(other)
        its = partner.shape[:2]
        # Many methods write squares whatever they are given.
        can_be_resized = have_same_proportions(sides, its) or sides[0] == sides[1] or its[0] == its[1]
        if its != sides and not (size and can_be_resized):
            advice = "--size N resizes both" if can_be_resized else "one of them is cropped or turned"
            raise UserError(f"{path} is {sides[1]}x{sides[0]} but {other} is {its[1]}x{its[0]}; {advice}")
        return as_planes(partner, size)[None]

    return as_planes(pixels, size)[None], read(reference), read(before)
