"""Scoring the images of a folder, whichever program made them."""

from dataclasses import dataclass, field
from pathlib import Path

from rich.console import Console
from rich.progress import track
from torch import Tensor

from uie_lightning.data.image_files import read_rgb
from uie_lightning.errors import UserError, name_some
from uie_lightning.imaging.fingerprint import fingerprint
from uie_lightning.media.folders import find_images, images_by_stem
from uie_lightning.metrics.results import ScoredImage
from uie_lightning.metrics.scoring import Scorer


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
) -> FolderScores:
    """Score what can be scored and name the rest. Files pair by their relative paths without suffixes."""
    paths = find_images(folder)
    stems = {path: path.relative_to(folder).with_suffix("").as_posix() for path in paths}
    partners = {other: images_by_stem(other) for other in (references, inputs) if other}
    scores = FolderScores()
    for other, files in partners.items():
        if spare := sorted(files.keys() - set(stems.values())):
            names = name_some(files[stem].relative_to(other) for stem in spare)
            scores.unused.append(f"{len(spare)} of the images in {other} have no partner in {folder}: {names}")

    def partner(other: Path | None, path: Path) -> Path | None:
        if other and stems[path] not in partners[other]:
            raise UserError(f"{path}: no file in {other} has the same stem")
        return partners[other][stems[path]] if other else None

    for path in track(paths, "Scoring", console=Console(stderr=True), transient=True):
        try:
            image, reference, before = _read_alike(path, partner(references, path), partner(inputs, path), size=size)
        except UserError as error:
            scores.faults.append(str(error))
            continue
        # An output differs from method to method, so it identifies the test image only when nothing else can.
        identity = next(fingerprint(picture[0]) for picture in (reference, before, image) if picture is not None)
        scores_before = None if before is None else scorer(before, reference)[0]
        name = path.relative_to(folder).as_posix()
        scores.images.append(ScoredImage(name, identity, None, scorer(image, reference)[0], scores_before))
        scores.sides.update(image.shape[-2:])
    return scores


def _read_alike(
    path: Path, reference: Path | None, before: Path | None, *, size: int | None
) -> tuple[Tensor, Tensor | None, Tensor | None]:
    image = read_rgb(path, size)[None]

    def read(other: Path | None) -> Tensor | None:
        if other is None:
            return None
        partner = read_rgb(other, size)[None]
        if partner.shape != image.shape:
            own, its = (f"{picture.shape[-1]}x{picture.shape[-2]}" for picture in (image, partner))
            raise UserError(f"{path} is {own} but {other} is {its}; --size N resizes both")
        return partner

    return image, read(reference), read(before)
