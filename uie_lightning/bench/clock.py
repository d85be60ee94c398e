"""Timing the steps of a training run."""

import statistics
import time
from itertools import pairwise
from typing import Any

import torch
from lightning import Callback, LightningModule, Trainer
from torch import Tensor

from uie_lightning.bench.timing import compiled_graphs, wait_for


class StepClock(Callback):
    """Works as a callback, or through `start` and `tick`."""

    def start(self, device: torch.device) -> None:
        self.device = device
        self.times = [time.perf_counter()]
        self.losses: list[float] = []
        self.has_compiled, self._graphs_before = False, compiled_graphs()

    def tick(self, loss: Tensor) -> None:
        wait_for(self.device)
        self.times.append(time.perf_counter())
        self.losses.append(loss.item())
        self.has_compiled = compiled_graphs() > self._graphs_before

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.start(module.device)

    def on_train_batch_end(self, trainer: Trainer, module: LightningModule, outputs: Any, *_: Any) -> None:
        self.tick(outputs["loss"])

    @property
    def steady_seconds(self) -> float:
        """The median over the later half of the steps."""
        steps = [end - start for start, end in pairwise(self.times)]
        return statistics.median(steps[len(steps) // 2 :])

    @property
    def total_seconds(self) -> float:
        return self.times[-1] - self.times[0]
