"""The LightningDataModule of every dataset: it splits a source and serves the parts."""

import hashlib
import os
import sys
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

import torch
from lightning import LightningDataModule
from torch.utils.data import DataLoader, DistributedSampler

from uie_lightning.data.batches import Batch, as_images, collate
from uie_lightning.data.cache import FINGERPRINT_SIDE, file_digest, file_fingerprint, picture_sides
from uie_lightning.data.dataset import SampleDataset
from uie_lightning.data.image_files import have_same_proportions
from uie_lightning.data.name_lists import read_name_list
from uie_lightning.data.own import own_source
from uie_lightning.data.source import Sample, Source
from uie_lightning.data.splits import Groups, Split, check_disjoint, fold_of, hold_out
from uie_lightning.data.unlabelled import UnlabelledSampler, WithUnlabelled
from uie_lightning.errors import UserError
from uie_lightning.imaging.fingerprint import match_fingerprints
from uie_lightning.media.folders import find_images


class EnhancementDataModule(LightningDataModule):
    """docs/data.md describes the arguments.

    `source` is a dataset, or what makes one from the arguments that are not named here. So a source's arguments are
    named in its signature alone, and lie beside these in the config, which keeps overrides short.
    """

    def __init__(
        self,
        *,
        source: Source | Callable[..., Any] | Any,
        name: str | None = None,
        batch_size: int = 4,
        image_size: int | None = 256,
        train_size: int | None = None,
        crop: int | None = None,
        flip: bool = True,
        workers: int | None = None,
        split: Literal["random", "reference", "scene"] = "random",
        split_seed: int = 0,
        test_share: float = 0.1,
        val_share: float = 0.05,
        folds: int | None = None,
        fold: int = 0,
        train_list: str | None = None,
        val_list: str | None = None,
        test_list: str | None = None,
        partial_lists: bool = False,
        unlabelled: str | Path | None = None,
        stretch_pairs: bool = False,
        shuffle_seed: int = 0,
        **source_arguments: Any,
    ) -> None:
        super().__init__()
        if split not in ("random", "reference", "scene"):
            raise UserError(f"data.split must be random, reference or scene, not {split}")
        if not (0 < test_share <= 1 and 0 <= val_share < 1):
            raise UserError("data.test_share must be above 0 and at most 1, and data.val_share from 0 to below 1")
        self.source = _source_from(source, source_arguments)
        self.source.name = str(name or self.source.name)
        self.unlabelled = None if unlabelled is None else Path(str(unlabelled)).expanduser()
        self.stretch_pairs = stretch_pairs
        self._fingerprints: dict[str, list[str]] = {}
        self.batch_size, self.workers, self.shuffle_seed = batch_size, workers, shuffle_seed
        self.image_size, self.crop, self.flip = image_size, crop, flip
        self.train_size = train_size or (None if crop else image_size)
        self.split_by, self.split_seed = split, split_seed
        self.test_share, self.val_share, self.folds, self.fold = test_share, val_share, folds, fold
        self.listed = {
            part: read_name_list(Path(str(path)).expanduser(), self.source.files, partial=partial_lists)
            for part, path in (("train", train_list), ("val", val_list), ("test", test_list))
            if path is not None
        }
        check_disjoint(list(self.listed.values()))

    @cached_property
    def split(self) -> Split:
        free = self.source.files.keys() - {name for names in self.listed.values() for name in names}
        test = self.listed.get("test") or self._choose_test(free)
        pool = set(self.listed.get("train") or free.difference(test))
        val = self.listed.get("val") or hold_out(pool, self.val_share, seed=self.split_seed + 1, groups=self._groups)
        return Split(sorted(pool.difference(val)), val, test)

    @property
    def has_fixed_size(self) -> bool:
        return bool(self.train_size or self.crop)

    def fingerprints(self, names: Iterable[str]) -> dict[str, list[str]]:
        """The fingerprints of each item's pictures. Reading them all here reports a bad file before any training."""
        names = list(names)
        unread = [name for name in names if name not in self._fingerprints]
        with ThreadPoolExecutor() as pool:
            self._fingerprints.update(zip(unread, pool.map(self._read_item, unread), strict=True))
        return {name: self._fingerprints[name] for name in names}

    def unlabelled_fingerprints(self) -> list[str]:
        return list(self._unlabelled_pictures.values())

    def digests(self, names: Iterable[str] | None = None) -> dict[str, str]:
        """A hash of the bytes that each item is made from: those named, or the whole split and the unlabelled."""
        if names is not None:
            return {name: _digest(self.source.made_from(name)) for name in names}
        digests = self.digests(sorted(self.split.train + self.split.val + self.split.test))
        for path in self._unlabelled_pictures:
            digests[f"unlabelled:{path.relative_to(str(self.unlabelled)).as_posix()}"] = _digest([path])
        return digests

    def describe(self) -> str:
        train, val, test = (len(names) * self.source.variants for names in astuple(self.split))
        unlabelled = f"{len(self._unlabelled_pictures)} unlabelled, " if self.unlabelled else ""
        return f"{self.source.name} ({train} training, {unlabelled}{val} validation and {test} test images)"

    def check_trainable(self) -> None:
        if not self.source.has_references:
            raise UserError(f"{self.source.name} has no references, so it can be evaluated on but not trained on")
        if not self.split.train or not self.split.test:
            raise UserError(f"too few images in {self.describe()}; docs/data.md shows the layout and the splits")
        if not self.has_fixed_size and self.batch_size > 1:
            raise UserError("whole images cannot be batched: set data.crop, data.train_size or data.batch_size=1")

    def setup(self, stage: str) -> None:
        if stage == "fit":
            self.check_trainable()
            self.fingerprints(self.split.train + self.split.val)

    def transfer_batch_to_device(self, batch: Batch, device: torch.device, dataloader_idx: int) -> Batch:
        # Here, because a data module's `on_after_batch_transfer` would silence the LightningModule's own.
        return as_images(super().transfer_batch_to_device(batch, device, dataloader_idx))

    def train_dataloader(self) -> DataLoader[Sample]:
        processes, rank = (self.trainer.world_size, self.trainer.global_rank) if self.trainer else (1, 0)
        if self.batch_size % processes:
            raise UserError(f"data.batch_size is global: {self.batch_size} does not divide among {processes} devices")
        samples = SampleDataset(self.source, self.split.train, size=self.train_size, training=True, crop=self.crop)
        dataset = WithUnlabelled(samples, list(self._unlabelled_pictures)) if self.unlabelled else samples
        # These samplers' order depends on the seed and the epoch alone, so a resumed run sees the same batches.
        kind: type[DistributedSampler[Any]] = UnlabelledSampler if self.unlabelled else DistributedSampler
        sampler = kind(dataset, processes, rank, seed=self.shuffle_seed)
        # Cached images load faster than a worker process can hand them over.
        workers = self.workers if self.workers is not None else 0 if self.train_size else min(4, os.cpu_count() or 1)
        pinned = self.trainer is not None and self.trainer.strategy.root_device.type == "cuda"
        return DataLoader(
            dataset,
            self.batch_size // processes,
            sampler=sampler,
            collate_fn=partial(collate, flip=self.flip),
            num_workers=workers,
            pin_memory=pinned,
        )

    def val_dataloader(self) -> DataLoader[Sample]:
        return self.loader(self.split.val)

    def test_dataloader(self) -> DataLoader[Sample]:
        return self.loader(self.split.test)

    def predict_dataloader(self) -> DataLoader[Sample]:
        return self.test_dataloader()

    def loader(self, names: list[str]) -> DataLoader[Sample]:
        dataset = SampleDataset(self.source, names, size=self.image_size)
        return DataLoader(dataset, min(self.batch_size, 4) if self.image_size else 1, collate_fn=collate)

    def _choose_test(self, free: Collection[str]) -> list[str]:
        if not self.source.has_references or "train" in self.listed:
            return sorted(free)
        if self.folds:
            return fold_of(free, self.fold, self.folds, seed=self.split_seed, groups=self._groups)
        if self.source.official_test:
            return [name for name in self.source.official_test if name in free]
        return hold_out(free, self.test_share, seed=self.split_seed, groups=self._groups)

    @cached_property
    def _groups(self) -> Groups:
        files = self.source.files
        if self.split_by == "scene":
            from uie_lightning.data.scenes import scene_groups

            return dict(zip(files, scene_groups([paths[0] for paths in files.values()]), strict=True))
        if self.split_by == "reference":
            return {name: hashes[-1] for name, hashes in self.fingerprints(files).items()}
        return {name: name for name in files}

    @cached_property
    def _unlabelled_pictures(self) -> dict[Path, str]:
        """With their fingerprints, and without the copies of validation and test pictures."""
        if self.unlabelled is None:
            return {}
        paths = find_images(self.unlabelled)
        with ThreadPoolExecutor() as pool:
            own = list(pool.map(self._fingerprint_file, paths))
        held_out = [each for hashes in self.fingerprints(self.split.val + self.split.test).values() for each in hashes]
        copies = match_fingerprints(own, held_out)
        if all(copies):
            raise UserError(f"{self.unlabelled}: holds only validation and test pictures, which are not trained on")
        if any(copies):
            print(f"Left out of {self.unlabelled}: {sum(copies)} validation and test pictures.", file=sys.stderr)
        return {path: picture for path, picture, is_copy in zip(paths, own, copies, strict=True) if not is_copy}

    def _read_item(self, name: str) -> list[str]:
        paths = self.source.files[name]
        hashes = list(map(self._fingerprint_file, paths))
        if len(paths) == 2 and not self.stretch_pairs and not have_same_proportions(*map(picture_sides, paths)):
            shapes = " but ".join("{0} is {2}×{1}".format(path, *picture_sides(path)) for path in paths)
            raise UserError(f"{shapes}. If one is the other stretched, and not cropped, add data.stretch_pairs=true")
        return hashes

    def _fingerprint_file(self, path: Path) -> str:
        return file_fingerprint(path, keep_picture=self.train_size == FINGERPRINT_SIDE)


def _source_from(source: Any, arguments: dict[str, Any]) -> Source:
    name = getattr(getattr(source, "func", source), "__name__", type(source).__name__)
    if callable(source):
        source = source(**arguments)
    elif arguments:
        raise TypeError(f"unexpected keyword argument {next(iter(arguments))!r}")
    return source if isinstance(source, Source) else own_source(name, source)


def _digest(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(map(file_digest, paths))).hexdigest()
