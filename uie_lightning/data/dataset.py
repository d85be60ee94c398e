"""The samples of some of a source's items."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch.nn import functional
from torch.utils.data import Dataset

from uie_lightning.data.source import Sample, Source


class SampleDataset(Dataset[Sample]):
    def __init__(
        self, source: Source, names: Sequence[str], *, size: int | None, training: bool = False, crop: int | None = None
    ) -> None:
        self.source = source
        self.names = names
        self.size = size
        self.training = training
        self.crop = crop

    def __len__(self) -> int:
        return len(self.names) * self.source.variants

    def __getitem__(self, index: int) -> Sample:
        item, variant = divmod(index, self.source.variants)
        sample = self.source.load(self.names[item], variant, self.size, training=self.training)
        maps = random_crop(sample.maps, self.crop) if self.crop else sample.maps
        return replace(sample, maps=maps, item=self.names[item])


def random_crop(maps: dict[str, np.ndarray], side: int) -> dict[str, np.ndarray]:
    """One square from all the maps, which are first enlarged if they are too small for it."""
    height, width = next(iter(maps.values())).shape[1:]
    if (scale := side / min(height, width)) > 1:
        size = height, width = round(height * scale), round(width * scale)
        maps = {
            key: functional.interpolate(torch.from_numpy(planes)[None], size, mode="bicubic")[0].numpy()
            for key, planes in maps.items()
        }
    top, left = (int(torch.randint(extent - side + 1, ())) for extent in (height, width))
    return {key: planes[:, top : top + side, left : left + side] for key, planes in maps.items()}
