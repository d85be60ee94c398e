"""The baseline for training: eager float32, with images decoded and resized at every step."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from uie_lightning.bench.clock import StepClock
from uie_lightning.training.base import EnhancementModule


def plain_batches(pairs: Sequence[tuple[Path, ...]], batch_size: int, size: int) -> Iterator[Tensor]:
    """2×N×3×size×size: the inputs and their references."""
    for start in range(0, len(pairs), batch_size):
        samples = [torch.stack([_read(path, size) for path in pair]) for pair in pairs[start : start + batch_size]]
        yield torch.stack([sample.flip(-1) if torch.rand(()) < 0.5 else sample for sample in samples], dim=1)


def train_plainly(
    module: EnhancementModule, batches: Iterator[Tensor], clock: StepClock, *, steps: int, clip: float | None
) -> None:
    weights = [weight for weight in module.parameters() if weight.requires_grad]
    optimizer = module.make_optimizer(weights)
    schedule = module.make_schedule(optimizer, total_steps=steps, steps_per_epoch=steps)
    clock.start(module.device)
    for step, batch in enumerate(batches):
        loss, values = module.objective(*module.augmented(*batch.to(module.device)), step)
        optimizer.zero_grad()
        loss.backward()
        if clip:
            torch.nn.utils.clip_grad_norm_(weights, clip)
        optimizer.step()
        schedule.step()
        values["loss"].item()
        clock.tick(loss)


def _read(path: Path, size: int) -> Tensor:
    with Image.open(path) as image:
        resized = image.convert("RGB").resize((size, size), Image.Resampling.BICUBIC)
    return torch.from_numpy(np.array(resized)).permute(2, 0, 1) / 255
