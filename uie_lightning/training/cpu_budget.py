"""A training budget in processor time, which other work on the machine disturbs far less than it does the clock."""

import math
import time
from typing import Any

from lightning import Callback, LightningModule, Trainer


class CpuBudget(Callback):
    """Stops one-process training after `seconds`, and schedules the learning rate over them instead of over steps.

    The rate rises in a line for the `warmup` share of the budget, then falls along half a cosine. Validation and
    pretraining count.
    """

    def __init__(self, *, seconds: float, warmup: float = 0.05) -> None:
        self.seconds = seconds
        self.warmup = warmup
        self.spent = 0.0
        self.started = 0.0

    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        self.started = time.process_time()

    def on_train_batch_start(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        self.spent = time.process_time() - self.started
        progress = min(self.spent / self.seconds, 1.0)
        factor = min(progress / self.warmup, (1 + math.cos(math.pi * progress)) / 2)
        for group in trainer.optimizers[0].param_groups:
            group["lr"] = group["initial_lr"] * factor
        trainer.should_stop |= progress == 1

    def state_dict(self) -> dict[str, Any]:
        return {"spent": self.spent}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.spent = state_dict["spent"]
        self.started -= self.spent
