"""Finding the images in a folder, and pairing two folders."""

import os
from collections.abc import Collection
from pathlib import Path

from uie_lightning.errors import UserError, name_some

IMAGE_SUFFIXES = frozenset({".bmp", ".heic", ".heif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})


def data_folder() -> Path:
    """The folder that holds the datasets."""
    return Path(os.environ.get("UIE_DATA_DIR") or "data").expanduser()


def find_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """Files below `folder` with one of the lower-case suffixes, sorted, without hidden files and macOS litter."""
    if not folder.is_dir():
        raise UserError(f"{folder}: no such folder")
    found = []
    visited = set()
    for parent, children, files in os.walk(folder, followlinks=True):
        visited.add(Path(parent).resolve())
        children[:] = sorted(
            child for child in children if _is_visible(child) and Path(parent, child).resolve() not in visited
        )
        found += [Path(parent, name) for name in files if _is_visible(name) and Path(name).suffix.lower() in suffixes]
    return sorted(found, key=Path.as_posix)


def find_images(folder: Path) -> list[Path]:
    """The images below `folder`, of which there must be at least one."""
    images = find_files(folder, IMAGE_SUFFIXES)
    if not images:
        raise UserError(f"{folder}: the folder holds no images")
    return images


def images_by_stem(folder: Path) -> dict[str, Path]:
    """The images below `folder`, keyed by their relative paths without suffixes."""
    images: dict[str, Path] = {}
    for path in find_images(folder):
        stem = path.relative_to(folder).with_suffix("").as_posix()
        if stem in images:
            raise UserError(f"{images[stem]} and {path.name} differ only in their extensions: rename or remove one")
        images[stem] = path
    return images


def pair_by_stem(inputs: Path, references: Path) -> dict[str, tuple[Path, Path]]:
    """Map each input's relative path to it and its reference. A file without a partner is an error."""
    first, second = images_by_stem(inputs), images_by_stem(references)
    faults = [
        f"no file in {other} for {name_some(files[stem].relative_to(folder) for stem in sorted(alone))}"
        for files, folder, other, alone in (
            (first, inputs, references, first.keys() - second.keys()),
            (second, references, inputs, second.keys() - first.keys()),
        )
        if alone
    ]
    if faults:
        raise UserError("unpaired files: " + "; ".join(faults))
    return {path.relative_to(inputs).as_posix(): (path, second[stem]) for stem, path in first.items()}


def _is_visible(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"
