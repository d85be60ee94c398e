"""Duplicates and frames of one scene, within and between sets of images."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from uie_lightning.audit.neighbours import scene_links
from uie_lightning.data.name_lists import read_name_list
from uie_lightning.data.scenes import describe, duplicate_pairs, linked_groups
from uie_lightning.errors import UserError, name_some
from uie_lightning.media.folders import find_images


@dataclass(frozen=True)
class Member:
    path: Path
    set: str
    # Shared by the copies of one picture; None for a picture without a copy.
    duplicate: int | None


@dataclass(frozen=True)
class Overlap:
    """How many images of one set have a match in another, or in their own."""

    set: str
    other: str
    duplicates: int
    same_scene: int


@dataclass(frozen=True)
class Audit:
    threshold: float
    image_counts: dict[str, int]
    # Scenes with more than one image: those that span sets first, then the largest.
    groups: list[list[Member]]
    overlaps: list[Overlap]


def collect_sets(folders: Sequence[Path], split: Path | None = None) -> dict[Path, str]:
    """Map each image to the name of its set: its folder, or for the first folder its part of `split`."""
    # abspath, unlike resolve, keeps the names by which the user knows linked folders.
    roots = [Path(os.path.abspath(folder)) for folder in folders]  # noqa: PTH100
    sets: dict[Path, str] = {}
    for root in reversed(roots):
        namesakes = [other for other in roots if other.name == root.name]
        base = root.parent if len(set(namesakes)) == 1 else _shared_parent(namesakes)
        paths = {path.relative_to(root).as_posix(): path for path in find_images(root)}
        sets |= {path: path.parent.relative_to(base).as_posix() for path in paths.values()}
    if split:
        parts = _read_parts(split, paths)
        sets |= {path: parts.get(name, "unused") for name, path in paths.items()}
    return sets


def audit_sets(sets: Mapping[Path, str], *, threshold: float) -> Audit:
    paths = sorted(sets, key=Path.as_posix)
    descriptions = describe(paths)
    copies = duplicate_pairs(descriptions.fingerprints)
    scenes = linked_groups(len(paths), np.concatenate([copies, scene_links(descriptions.vectors, threshold)]))
    pictures, copied = linked_groups(len(paths), copies), set(copies.flat)

    by_scene = defaultdict(list)
    for index, path in enumerate(paths):
        by_scene[scenes[index]].append(Member(path, sets[path], pictures[index] if index in copied else None))
    groups = [group for group in by_scene.values() if len(group) > 1]
    groups.sort(key=lambda group: (len({member.set for member in group}) == 1, -len(group)))

    names = [sets[path] for path in paths]
    duplicates, same_scene = _count_matches(names, pictures), _count_matches(names, scenes)
    listed = sorted(same_scene.keys() | {(name, name) for name in names})
    overlaps = [Overlap(*pair, duplicates[pair], same_scene[pair]) for pair in listed]
    return Audit(threshold, dict(Counter(names)), groups, overlaps)


def _count_matches(sets: Sequence[str], labels: Sequence[int]) -> Counter[tuple[str, str]]:
    sets_by_label: dict[int, Counter[str]] = defaultdict(Counter)
    for name, label in zip(sets, labels, strict=True):
        sets_by_label[label][name] += 1
    # An image is no match for itself.
    return Counter(
        (name, other)
        for name, label in zip(sets, labels, strict=True)
        for other in sets_by_label[label] - Counter([name])
    )


def _shared_parent(folders: Sequence[Path]) -> Path:
    return Path(os.path.commonpath([folder.parent for folder in folders]))


def _read_parts(split: Path, names: Mapping[str, Path]) -> dict[str, str]:
    if split.is_dir():
        split = split / "split.json"
    if split.suffix != ".json":
        test = read_name_list(split, {name: [path] for name, path in names.items()}, partial=True)
        return dict.fromkeys(names, "train") | dict.fromkeys(test, "test")
    try:
        listed = json.loads(split.read_bytes())
        parts = {name: part for part in ("train", "val", "test") for name in listed[part]}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UserError(f"{split}: not a run's split.json ({type(error).__name__}: {error})") from error
    if missing := [name for name in parts if name not in names]:
        raise UserError(f"{split}: the first folder should be the run's inputs, but has no {name_some(missing, 3)}")
    return parts
