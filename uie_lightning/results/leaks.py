"""Which images a model is tested on, and which of them it has seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from uie_lightning.data.datamodule import EnhancementDataModule
from uie_lightning.imaging.fingerprint import are_same_picture, match_fingerprints
from uie_lightning.weights.record import ModelRecord


@dataclass(frozen=True)
class Selection:
    names: list[str]
    seen: list[str]
    own_split: bool
    is_partial: bool = False


def select_test_images(model: ModelRecord, data: EnhancementDataModule) -> Selection:
    """The model's own test images if this is the set it was trained on, and else the set's."""
    own: dict[str, str] = model.split["test"] if model.split else {}
    present = data.fingerprints(name for name in own if name in data.source.files)
    same_set = model.split is not None and model.split["dataset"] == data.source.name
    unchanged = all(are_same_picture(hashes[0], own[name]) for name, hashes in present.items())
    if same_set and present and unchanged and ("test" not in data.listed or own.keys() == set(data.split.test)):
        return Selection(list(present), seen_among(present, model.trained_on), True, len(present) < len(own))
    return Selection(data.split.test, seen_among(data.fingerprints(data.split.test), model.trained_on), False)


def seen_among(fingerprints: Mapping[str, Sequence[str]], trained_on: Sequence[str]) -> list[str]:
    pictures = [(name, picture) for name, hashes in fingerprints.items() for picture in hashes]
    matches = match_fingerprints([picture for _, picture in pictures], trained_on)
    return sorted({name for (name, _), matched in zip(pictures, matches, strict=True) if matched})
