"""The U-shape Transformer's second phase: absolute error in place of squared, from a fresh optimiser."""

from typing import Any

from lightning import Callback, LightningModule, Trainer
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR, LRScheduler

from uie_lightning.losses.summed import SummedError


class SecondPhase(Callback):
    """It begins after the share `start` of the run's steps, so a shorter run has both phases too."""

    def __init__(self, *, start: float) -> None:
        self.start = start

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.first_step = round(self.start * trainer.estimated_stepping_batches)

    def on_train_batch_start(self, trainer: Trainer, module: LightningModule, *_: Any) -> None:
        if trainer.global_step == self.first_step:
            for optimizer in trainer.optimizers:
                optimizer.state.clear()
        if trainer.global_step >= self.first_step:
            for term in module.get_submodule("loss").modules():
                if isinstance(term, SummedError):
                    term.power = 1


def two_step_decays(
    optimizer: Optimizer,
    *,
    total_steps: int,
    steps_per_epoch: int,
    epochs: int,
    factor: float,
    start: float,
    second_rate: float,
    second_epochs: int,
) -> LRScheduler:
    """Multiply the rate by `factor` every `epochs`; from `start` on, begin again at `second_rate` of the first rate."""
    first_step = round(start * total_steps)

    def share(step: int) -> float:
        if step < first_step:
            return factor ** (step // (epochs * steps_per_epoch))
        return second_rate * factor ** ((step - first_step) // (second_epochs * steps_per_epoch))

    return LambdaLR(optimizer, share)
