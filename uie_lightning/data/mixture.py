"""A dataset whose training epochs are filled up with other pairs, real and generated. Only the dataset is tested on."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader

from uie_lightning.data.datamodule import EnhancementDataModule
from uie_lightning.data.layouts import lsui, uieb
from uie_lightning.data.name_lists import read_name_list
from uie_lightning.data.source import Sample, Source
from uie_lightning.data.splits import Split, stable_hash
from uie_lightning.data.synthesis.dives import KINDS, draw_pairs
from uie_lightning.data.synthesis.drawing import SIDE
from uie_lightning.data.synthesis.rgbd import find_scenes
from uie_lightning.data.synthesis.tempering import tempered
from uie_lightning.errors import UserError
from uie_lightning.imaging.colour import quantise
from uie_lightning.weights.store import load_model

_DRAWN_AT_ONCE = 50


class DiveMixture(Source):
    """UIEB, with LSUI's pairs and NYU's rooms for training. `counts` gives the samples of each part in an epoch.

    The two sets' references have different looks, and a network that met both would learn to tell the sets apart. So
    LSUI's are blended with the output of a `teacher` that was trained on UIEB.
    """

    def __init__(
        self,
        *,
        root: str,
        lsui_root: str,
        lsui_test_list: str,
        rooms_root: str,
        counts: Mapping[str, int],
        teacher: str | None = None,
        teacher_share: float = 0.65,
    ) -> None:
        if unknown := counts.keys() - {"uieb", "lsui", *KINDS}:
            raise UserError(f"data.counts has no {', '.join(sorted(unknown))}")
        self.main, self.other, self.counts = uieb(root), lsui(lsui_root), counts
        self.rooms = {f"nyu/{name}": scene for name, scene in find_scenes(Path(rooms_root).expanduser()).items()}
        if not self.rooms:
            raise UserError(f"{rooms_root}: no images/ and depths/ of NYU; docs/data.md shows the layout")
        held_out = set(read_name_list(Path(lsui_test_list).expanduser(), self.other.files, partial=True))
        self.extra_pairs = {f"lsui/{name}": paths for name, paths in self.other.files.items() if name not in held_out}
        self.name, self.is_subset = self.main.name, self.main.is_subset
        self.files = self.main.files | self.extra_pairs | {name: (room.image,) for name, room in self.rooms.items()}
        self.teacher, self.teacher_share = load_model(teacher) if teacher else None, teacher_share
        self.textures = list(self.extra_pairs)
        self._drawn: dict[tuple[str, int], np.ndarray] = {}
        self._tempered: dict[tuple[str, int | None], dict[str, np.ndarray]] = {}

    def made_from(self, name: str) -> tuple[Path, ...]:
        return (*self.files[name], self.rooms[name].depth) if name in self.rooms else self.files[name]

    def epoch(self, names: Sequence[str]) -> list[str]:
        """Real pairs are repeated to their count. A generated pair is named after its kind and number."""
        parts = {"uieb": [name for name in names if name in self.main.files], "lsui": self.textures}
        return [
            parts[part][number % len(parts[part])] if part in parts else f"{part}/{number}"
            for part, count in self.counts.items()
            for number in range(count)
        ]

    def load(self, name: str, variant: int, size: int | None, *, training: bool) -> Sample:
        if not training:
            return self.main.load(name, variant, size, training=False)
        if name not in self.files:
            kind, number = name.split("/")
            group, index = divmod(int(number), _DRAWN_AT_ONCE)
            nearest = np.arange(size or SIDE) * SIDE // (size or SIDE)
            seen, true = self._draw(kind, group)[:, index].take(nearest, 3).take(nearest, 2)
            return Sample(name, {"input": seen, "target": true})
        if (name, size) not in self._tempered:
            maps = self._pair(name, size)
            target = self._taught(maps) if name in self.extra_pairs else maps["target"]
            self._tempered[name, size] = maps | {"target": tempered(maps["input"], target)}
        return Sample(name, self._tempered[name, size])

    @torch.no_grad()
    def _taught(self, maps: dict[str, np.ndarray]) -> np.ndarray:
        if self.teacher is None:
            return maps["target"]
        image, reference = (torch.from_numpy(maps[key]) / 255 for key in ("input", "target"))
        return quantise(reference.lerp(self.teacher.network(image[None])[0].clamp(0, 1), self.teacher_share)).numpy()

    def _pair(self, name: str, size: int | None) -> dict[str, np.ndarray]:
        source, own_name = (self.other, name.partition("/")[2]) if name in self.extra_pairs else (self.main, name)
        return source.load(own_name, 0, size, training=True).maps

    def _draw(self, kind: str, group: int) -> np.ndarray:
        """The same pairs in every run, whenever they are first asked for."""
        if (kind, group) not in self._drawn:
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(stable_hash(kind, group))
                photos = [self._pair(name, SIDE)["target"] for name in _some(self.textures)]
                pictures, maps = zip(*(self.rooms[name].load(SIDE) for name in _some(list(self.rooms))), strict=True)
                textures, rooms, depths = (torch.from_numpy(np.stack(part)) for part in (photos, pictures, maps))
                pairs = draw_pairs(kind, textures / 255, rooms / 255, depths)
            self._drawn[kind, group] = quantise(torch.stack(pairs)).numpy()
        return self._drawn[kind, group]


class MixtureDataModule(EnhancementDataModule):
    source: DiveMixture

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        # A listed name takes no part in the drawing of the validation and test parts.
        self.listed["extra"] = sorted(self.source.files.keys() - self.source.main.files.keys())

    @cached_property
    def split(self) -> Split:
        own, source = super().split, self.source
        tested = [hashes[0] for hashes in self.fingerprints(own.test).values()]
        if source.teacher and not set(tested).isdisjoint(source.teacher.trained_on):
            raise UserError("data.teacher was trained on some of the test images; name one with this split, or null")
        return replace(own, train=[*own.train, *source.textures, *source.rooms])

    def train_dataloader(self) -> DataLoader[Sample]:
        mixed = copy(self)
        mixed.split = replace(self.split, train=self.source.epoch(self.split.train))
        return EnhancementDataModule.train_dataloader(mixed)


def _some(names: Sequence[str]) -> list[str]:
    return [names[index] for index in torch.randint(len(names), (_DRAWN_AT_ONCE,)).tolist()]
