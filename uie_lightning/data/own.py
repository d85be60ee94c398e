"""A user's own dataset, in whatever form is the least to write."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import torch
from PIL import Image

from uie_lightning.data.cache import cache_folder
from uie_lightning.data.folder_source import FolderSource
from uie_lightning.data.image_files import write_png
from uie_lightning.data.name_lists import image_stem
from uie_lightning.errors import UserError
from uie_lightning.imaging.colour import quantise


def own_source(name: str, items: Any) -> FolderSource:
    """`items` is a mapping by name, a torch Dataset or any iterable. Each is a picture, or an input and its reference.

    Pictures in memory are written to the cache, so that they are split, recognised and hashed as files are.
    """
    if isinstance(items, str | os.PathLike) or not (isinstance(items, Iterable) or hasattr(items, "__getitem__")):
        raise UserError(f"{name} must give a list, a mapping or a Dataset of pictures, not {type(items).__name__}")
    if isinstance(items, Mapping):
        keyed: Iterable[tuple[Any, Any]] = items.items()
    elif isinstance(items, Iterable):
        keyed = enumerate(items)
    else:
        keyed = ((index, items[index]) for index in range(len(items)))
    # A dataset that augments at random must give the same pictures in every run.
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        files = {key: _files_of(item, f"{name}, item {key}") for key, item in keyed}
    if len({len(paths) for paths in files.values()}) != 1:
        raise UserError(f"{name}: " + ("only some items have a reference" if files else "holds no pictures"))

    inputs = [paths[0] for paths in files.values()]
    if isinstance(items, Mapping) or inputs[0].is_relative_to(_folder()):
        names = [str(key) if image_stem(str(key)) != str(key) else f"{key}.png" for key in files]
    else:
        # File names, unlike positions, keep the split whatever order a folder is listed in.
        root = os.path.commonpath([path.parent for path in inputs])
        names = [path.relative_to(root).as_posix() for path in inputs]
    _check_names(name, names)
    return FolderSource(name, dict(zip(names, files.values(), strict=True)))


def _check_names(dataset: str, names: list[str]) -> None:
    """They become the paths of a run's pictures."""
    stems = set()
    for name in names:
        if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
            raise UserError(f"{dataset}: {name} cannot name an item; use a relative path without ..")
        if image_stem(name) in stems:
            raise UserError(f"{dataset}: two items are named {image_stem(name)}; give a mapping with distinct names")
        stems.add(image_stem(name))


def _files_of(item: Any, label: str) -> tuple[Path, ...]:
    if isinstance(item, Mapping):
        item = [item[key] for key in ("input", "target") if key in item] if "input" in item else []
    pictures = item if isinstance(item, tuple | list) else [item]
    if len(pictures) not in (1, 2):
        raise UserError(f"{label}: expected a picture, (input, reference), or a dict with input and target")
    return tuple(_file_of(picture, label) for picture in pictures)


def _file_of(picture: Any, label: str) -> Path:
    if isinstance(picture, str | os.PathLike):
        path = Path(os.path.abspath(Path(picture).expanduser()))  # noqa: PTH100
        if not path.is_file():
            raise UserError(f"{label}: {path} is no file")
        return path
    planes = _planes(picture, label)
    path = _folder() / f"{hashlib.sha256(str(planes.shape).encode() + planes.numpy().tobytes()).hexdigest()[:32]}.png"
    if not path.exists():
        write_png(planes, path)
    return path


def _planes(picture: Any, label: str) -> torch.Tensor:
    if isinstance(picture, Image.Image):
        picture = np.asarray(picture.convert("RGB"))
    if not isinstance(picture, np.ndarray | torch.Tensor):
        raise UserError(f"{label}: expected a path, a PIL image, an array or a tensor, not {type(picture).__name__}")
    planes = torch.from_numpy(picture.copy()) if isinstance(picture, np.ndarray) else picture.detach().cpu()
    if planes.ndim != 3 or 3 not in (planes.shape[0], planes.shape[2]):
        raise UserError(f"{label}: expected RGB as 3×H×W or H×W×3, not shape {tuple(planes.shape)}")
    # Bicubic resizing overshoots a little; a normalised image lies far outside.
    if planes.dtype != torch.uint8 and not (planes.is_floating_point() and -0.2 < planes.min() <= planes.max() < 1.2):
        raise UserError(f"{label}: expected uint8, or floats in [0, 1] that are not normalised")
    return quantise(planes if len(planes) == 3 else planes.permute(2, 0, 1))


def _folder() -> Path:
    return Path(cache_folder(), "own").absolute()
