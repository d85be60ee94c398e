"""Samples of a source as float tensors, with the same augmentation for input and target."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import Dataset

from uie_lightning.data.source import Source

Batch = dict[str, Any]


class SampleDataset(Dataset[Batch]):
    """Gives `name`, `group` (empty without one), `input` and, if there is a reference, `target`."""

    def __init__(
        self,
        source: Source,
        names: Sequence[str],
        *,
        size: int | None,
        training: bool = False,
        crop: int | None = None,
        flip: bool = False,
    ) -> None:
        self.source = source
        self.names = names
        self.size = size
        self.training = training
        self.crop = crop
        self.flip = flip

    def __len__(self) -> int:
        return len(self.names) * self.source.variants

    def __getitem__(self, index: int) -> Batch:
        item, variant = divmod(index, self.source.variants)
        sample = self.source.load(self.names[item], variant, self.size, training=self.training)
        images = sample.input[None] if sample.target is None else torch.stack([sample.input, sample.target])
        if self.crop:
            images = random_crop(images, self.crop)
        if self.flip and torch.rand(()) < 0.5:
            images = images.flip(-1)
        pictures = dict(zip(("input", "target"), images / 255, strict=False))
        return {"name": sample.name, "group": sample.group or "", **pictures}


def random_crop(images: Tensor, side: int) -> Tensor:
    """One square from all the images, which are first enlarged if they are too small for it."""
    height, width = images.shape[-2:]
    if (scale := side / min(height, width)) > 1:
        height, width = round(height * scale), round(width * scale)
        images = functional.interpolate(images, size=(height, width), mode="bicubic")
    top, left = (int(torch.randint(extent - side + 1, ())) for extent in (height, width))
    return images[..., top : top + side, left : left + side]
