"""Pictures without references, one of which joins each training sample."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import Dataset, DistributedSampler

from uie_lightning.data.cache import load_image
from uie_lightning.data.dataset import SampleDataset, random_crop
from uie_lightning.data.source import Sample
from uie_lightning.data.splits import stable_hash


class WithUnlabelled(Dataset[Sample]):
    def __init__(self, samples: SampleDataset, pictures: Sequence[Path]) -> None:
        self.samples = samples
        self.pictures = pictures

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, indices: tuple[int, int]) -> Sample:
        sample = self.samples[indices[0]]
        maps = {"unlabelled": load_image(self.pictures[indices[1]], self.samples.size)}
        return replace(sample, maps=sample.maps | (random_crop(maps, self.samples.crop) if self.samples.crop else maps))


class UnlabelledSampler(DistributedSampler[Any]):
    """Gives each sample's index with a picture's.

    The pictures form one stream of shuffled passes through all epochs, so each is used once before any is repeated,
    and a batch holds the same ones on any number of devices.
    """

    dataset: WithUnlabelled

    def __iter__(self) -> Iterator[tuple[int, int]]:
        count = len(self.dataset.pictures)

        @cache
        def order(turn: int) -> list[int]:
            generator = torch.Generator().manual_seed(stable_hash("unlabelled", self.seed, turn))
            return torch.randperm(count, generator=generator).tolist()

        start = self.epoch * len(self.dataset) + self.rank
        places = range(start, start + self.total_size, self.num_replicas)
        return zip(super().__iter__(), [order(place // count)[place % count] for place in places], strict=True)
