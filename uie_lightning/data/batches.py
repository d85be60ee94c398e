"""Samples travel to the device as bytes, and become float images there, a batch at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from uie_lightning.data.source import Sample
from uie_lightning.imaging.colour import quantise, to_unit_range
from uie_lightning.imaging.formation import underwater

Batch = dict[str, Any]


def collate(samples: Sequence[Sample], *, flip: bool = False) -> Batch:
    """With `flip`, about half of the samples are marked to be mirrored."""
    arrays = [sample.maps | sample.coefficients for sample in samples]
    batch: Batch = {key: torch.from_numpy(np.stack([own[key] for own in arrays])) for key in arrays[0]}
    if flip:
        batch["flipped"] = (torch.rand(len(samples)) < 0.5).nonzero()[:, 0]
    return batch | {key: [getattr(sample, key) for sample in samples] for key in ("name", "group", "item")}


def as_images(batch: Batch) -> Batch:
    """The batch with float `input` and, where it has them, `target` and `unlabelled`. Floats pass through."""
    if "input" in batch and batch["input"].is_floating_point():
        return batch
    images: Batch = {key: to_unit_range(batch[key]) for key in ("input", "target", "unlabelled") if key in batch}
    if "distance" in batch:
        seen = underwater(images["target"], batch["distance"], batch["residual_energy"], batch["background"])
        images |= {"input": quantise(seen) / 255, "distance": batch["distance"].clone()}
    if (flipped := batch.get("flipped")) is not None:
        for pictures in images.values():
            pictures.index_copy_(0, flipped, pictures.index_select(0, flipped).flip(-1))
    return {key: value for key, value in batch.items() if key != "flipped"} | images
