"""Keeping a model's training images out of its test."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from uie_lightning.data.datamodule import EnhancementDataModule
from uie_lightning.errors import UserError
from uie_lightning.imaging.fingerprint import match_fingerprints
from uie_lightning.weights.record import ModelRecord


@dataclass(frozen=True)
class Selection:
    names: list[str]
    own_split: bool
    duplicates: list[str]
    """Scored, although training held the same picture under another name: only in a model's own split."""
    excluded: list[str]
    is_partial: bool = False


def select_test_images(model: ModelRecord, data: EnhancementDataModule) -> Selection:
    """The model's own test images if this is the set it was trained on; else the set's, less any it has seen."""
    own: dict[str, str] = model.split["test"] if model.split else {}
    present = data.fingerprints(name for name in own if name in data.source.files)
    same_set = model.split is not None and model.split["dataset"] == data.source.name
    unchanged = all(match_fingerprints([hashes[0]], [own[name]])[0] for name, hashes in present.items())
    if same_set and present and unchanged and "test" not in data.listed:
        return Selection(list(present), True, seen_among(present, model.trained_on), [], len(present) < len(own))
    excluded = seen_among(data.fingerprints(data.split.test), model.trained_on)
    return Selection(without(data.split.test, excluded, data.source.name), False, [], excluded)


def seen_among(fingerprints: Mapping[str, Sequence[str]], trained_on: Sequence[str]) -> list[str]:
    pictures = [(name, picture) for name, hashes in fingerprints.items() for picture in hashes]
    matches = match_fingerprints([picture for _, picture in pictures], trained_on)
    return sorted({name for (name, _), matched in zip(pictures, matches, strict=True) if matched})


def without(names: Collection[str], seen: Collection[str], dataset: str) -> list[str]:
    if not (unseen := sorted(set(names).difference(seen))):
        raise UserError(f"the model was trained on all {len(names)} test images of {dataset}; none is left to score")
    return unseen
