"""Finding the images in a folder, and pairing two folders."""

import os
from collections.abc import Callable, Collection
from pathlib import Path

from uie_lightning.errors import UserError, name_some
from uie_lightning.media.pairing import nearest, pair_stems

IMAGE_SUFFIXES = frozenset({".bmp", ".heic", ".heif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})
_LITTER = frozenset({"__MACOSX", "lost+found", "System Volume Information", "$RECYCLE.BIN"})
_UNREADABLE = "{}: the folder cannot be read ({})"

OnFault = Callable[[str], object]


def refuse(fault: str) -> None:
    raise UserError(fault)


def data_folder() -> Path:
    """The folder that holds the datasets."""
    return Path(os.environ.get("UIE_DATA_DIR") or "data").expanduser()


def find_files(
    folder: Path, suffixes: Collection[str] | None = None, *, on_unreadable: Callable[[Path, str], object] | None = None
) -> list[Path]:
    """Files below `folder`, all or those with one of the lower-case suffixes, sorted, without hidden files and litter.

    A folder that cannot be listed is an error, unless `on_unreadable` takes it and the cause.
    """
    if not folder.is_dir():
        raise UserError(f"{folder}: no such folder")
    found, visited, waiting = [], set(), [(folder, folder.resolve())]
    while waiting:
        parent, place = waiting.pop()
        visited.add(place)
        try:
            with os.scandir(parent) as listing:
                entries = [entry for entry in listing if _is_visible(entry.name)]
        except OSError as error:
            if on_unreadable is None:
                raise UserError(_UNREADABLE.format(parent, error.strerror)) from error
            on_unreadable(parent, str(error.strerror))
            continue
        for entry in sorted(entries, key=lambda entry: entry.name, reverse=True):
            path = parent / entry.name
            # A link to itself makes the entry's own test raise.
            if not (path.is_dir() if entry.is_symlink() else entry.is_dir()):
                found += [path] if suffixes is None or path.suffix.lower() in suffixes else []
            elif (child := path.resolve() if _is_link(entry) else place / entry.name) not in visited:
                waiting.append((path, child))
    return sorted(found, key=Path.as_posix)


def find_images(folder: Path, on_fault: OnFault = refuse) -> list[Path]:
    """The images below `folder`, of which there must be at least one.

    `on_fault` is given a line for each folder that cannot be listed, and each broken link or pipe named like an image.
    """
    images = []
    for path in find_files(folder, IMAGE_SUFFIXES, on_unreadable=lambda *fault: on_fault(_UNREADABLE.format(*fault))):
        if path.is_file():
            images.append(path)
        else:
            on_fault(f"{path}: {'a link to no file' if path.is_symlink() else 'not an ordinary file'}")
    if not images:
        raise UserError(f"{folder}: the folder holds no images")
    return images


def images_by_stem(folder: Path, on_fault: OnFault = refuse) -> dict[str, Path]:
    """The images below `folder`, keyed by their relative paths without suffixes. Those that share one are faults."""
    namesakes: dict[str, list[Path]] = {}
    for path in find_images(folder, on_fault):
        namesakes.setdefault(path.relative_to(folder).with_suffix("").as_posix(), []).append(path)
    for paths in namesakes.values():
        for path, other in zip(paths, paths[1:] + paths[:1], strict=True):
            if path is not other:
                on_fault(f"{path} and {other.name} differ only in their extensions: rename or remove one")
    return {stem: paths[0] for stem, paths in namesakes.items() if len(paths) == 1}


def pair_by_stem(inputs: Path, references: Path) -> dict[str, tuple[Path, Path]]:
    """Map each input's relative path to it and its reference. A file without a partner is an error."""
    first, second = images_by_stem(inputs), images_by_stem(references)
    pairs = pair_stems(first, second)
    lone_inputs, lone_references = sorted(first.keys() - pairs.keys()), sorted(second.keys() - set(pairs.values()))
    faults = [
        f"no file in {other} for {name_some(files[stem].relative_to(folder) for stem in alone)}"
        for files, folder, other, alone in (
            (first, inputs, references, lone_inputs),
            (second, references, inputs, lone_references),
        )
        if alone
    ]
    if faults:
        hint = nearest(lone_inputs[0], lone_references) if lone_inputs else ""
        raise UserError(f"unpaired files: {'; '.join(faults)}. Partners need the same path and name{hint}")
    return {path.relative_to(inputs).as_posix(): (path, second[pairs[stem]]) for stem, path in first.items()}


def _is_link(entry: os.DirEntry) -> bool:
    """Windows also has junctions."""
    return entry.is_symlink() or bool(getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0))


def _is_visible(name: str) -> bool:
    return not name.startswith(".") and name not in _LITTER
