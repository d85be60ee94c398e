"""Scoring the images of a folder, whichever program made them."""

from dataclasses import dataclass, field
from pathlib import Path

from rich.console import Console
from rich.progress import track

from uie_lightning.errors import UserError, name_some
from uie_lightning.imaging.fingerprint import fingerprint
from uie_lightning.imaging.folders import find_images, images_by_stem
from uie_lightning.imaging.image_files import read_rgb
from uie_lightning.metrics.results import ScoredImage
from uie_lightning.metrics.scoring import Scorer


@dataclass
class FolderScores:
    images: list[ScoredImage] = field(default_factory=list)
    # One line for each image that could not be scored.
    faults: list[str] = field(default_factory=list)
    # One line for each folder of references or inputs that has files to spare, as when only a test split is scored.
    unused: list[str] = field(default_factory=list)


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
        name = path.relative_to(folder).as_posix()
        try:
            trio = path, partner(references, path), partner(inputs, path)
            scores.images.append(_score(name, *trio, scorer=scorer, size=size))
        except UserError as error:
            scores.faults.append(str(error))
    return scores


def _score(
    name: str,
    path: Path,
    reference_path: Path | None,
    input_path: Path | None,
    *,
    scorer: Scorer,
    size: int | None,
) -> ScoredImage:
    pictures = {file: read_rgb(file, size)[None] for file in (path, reference_path, input_path) if file}
    sizes = {file: f"{picture.shape[-1]}x{picture.shape[-2]}" for file, picture in pictures.items()}
    for file in pictures:
        if sizes[file] != sizes[path]:
            raise UserError(f"{path} is {sizes[path]} but {file} is {sizes[file]}; --size N resizes both")
    reference = pictures[reference_path] if reference_path else None
    return ScoredImage(
        name=name,
        # An output differs from method to method, so it identifies the test image only when nothing else can.
        fingerprint=fingerprint(pictures[reference_path or input_path or path][0]),
        group=None,
        output=scorer(pictures[path], reference)[0],
        input=scorer(pictures[input_path], reference)[0] if input_path else None,
    )
