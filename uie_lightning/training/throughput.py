"""Training images per second."""

import time
from typing import Any

from lightning import Callback, LightningModule, Trainer


class Throughput(Callback):
    """Over each epoch and all processes, data loading included and validation left out."""

    def on_train_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.images = 0
        self.start = self.end = time.perf_counter()

    def on_train_batch_end(self, trainer: Trainer, module: LightningModule, outputs: Any, batch: Any, _: int) -> None:
        self.images += len(batch["name"]) * trainer.world_size
        self.end = time.perf_counter()

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        if self.images:
            module.log("speed/images_per_second", self.images / (self.end - self.start), sync_dist=True)
