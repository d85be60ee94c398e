"""What supervised and adversarial training share: the step, validation and the checkpoint's record."""

import math
from collections.abc import Callable
from statistics import fmean
from typing import Any

import torch
from lightning import LightningModule
from torch import Tensor, distributed, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from uie_lightning.data.batches import Batch, as_images
from uie_lightning.data.splits import stable_hash
from uie_lightning.errors import UserError
from uie_lightning.losses.weighted import WeightedLoss
from uie_lightning.metrics.scoring import Scorer
from uie_lightning.results.testing import without_tensor_float
from uie_lightning.speed.choices import chosen_algorithms, keep_algorithms
from uie_lightning.training.averaging import follow, frozen_copy, swapped
from uie_lightning.training.loss_watch import LossWatch
from uie_lightning.training.schedules import Schedule, constant
from uie_lightning.weights.record import RECORD_KEY, ModelRecord

_STEPS_BETWEEN_CHECKS = 50
_OFFERED = {"input", "network", "teacher", "unlabelled"}
_ALGORITHMS_KEY = "algorithms"

Objective = tuple[Tensor, dict[str, Tensor]]
Augmentation = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]


class EnhancementModule(LightningModule):
    def __init__(
        self,
        *,
        network: nn.Module,
        loss: WeightedLoss | None = None,
        optimizer: Callable[..., Optimizer] = torch.optim.Adam,
        schedule: Schedule = constant,
        record: ModelRecord | None = None,
        augment: Augmentation | None = None,
        ema: float | None = None,
    ) -> None:
        """With `ema`, a moving average of the weights, which keeps that share in each step, is validated and saved."""
        super().__init__()
        if ema is not None and not 0 < ema < 1:
            raise UserError(f"recipe.ema must lie between 0 and 1, such as 0.999, not {ema}")
        self.network = network
        self.loss = WeightedLoss({"l1": nn.L1Loss()}, {"l1": 1.0}) if loss is None else loss
        self.make_optimizer = optimizer
        self.make_schedule = schedule
        self.record = record
        self.augment = augment
        self.ema = ema
        self.average = frozen_copy(network) if ema else None
        self.unlabelled: Tensor | None = None
        self.watch = LossWatch()
        self.scorer = Scorer(names=("psnr", "ssim"))
        self.validation_scores: dict[str, dict[str, float]] = {}

    @property
    def validated(self) -> nn.Module:
        return self.network if self.average is None else self.average

    def forward(self, images: Tensor) -> Tensor:
        # A channels-last picture would reach the instance norms of critics; see speed/normalisation.py.
        return self.network(images).contiguous()

    def outputs(self, images: Tensor) -> dict[str, Any]:
        """The picture as `output`, with the network's other outputs if the loss asks for any."""
        if self.loss.needs <= _OFFERED or not hasattr(self.network, "outputs"):
            return {"output": self(images)}
        outputs = self.network.outputs(images)  # type: ignore[operator]
        return outputs | {"output": outputs["output"].contiguous()}

    def losses(self, output: Tensor, target: Tensor, **more: Any) -> Objective:
        """The weighted total, and each term. A term is offered `more`, such as the `input`."""
        return self.loss(output, target, network=self.network, teacher=self.average, unlabelled=self.unlabelled, **more)

    def on_train_start(self) -> None:
        # Otherwise a run of a few steps would log no loss at all.
        trainer: Any = self.trainer
        steps = min(trainer.num_training_batches, trainer.estimated_stepping_batches)
        trainer.log_every_n_steps = min(trainer.log_every_n_steps, steps)

    def on_train_batch_end(self, outputs: Any, batch: Batch, batch_index: int) -> None:
        """Validate the final weights, wherever the run ends. Lightning would not, and they could never be the best."""
        trainer = self.trainer
        trainer.should_stop |= self.global_step == trainer.max_steps
        if trainer.check_val_every_n_epoch and (trainer.should_stop or self.current_epoch + 1 == trainer.max_epochs):
            trainer.check_val_every_n_epoch = 1

    def on_train_epoch_start(self) -> None:
        # Each epoch has its own seed, so a run that resumes draws what an unbroken one would.
        if self.record is not None:
            torch.manual_seed(stable_hash(self.record.seed, self.current_epoch, self.global_rank))
        loop = self.trainer.fit_loop
        if loop.is_resuming and loop._data_fetcher is not None:
            # On resuming, Lightning keeps an iterator that it made before the epoch and this seed were known.
            iter(loop._data_fetcher)

    def on_after_batch_transfer(self, batch: Batch, dataloader_idx: int) -> Batch:
        return as_images(batch)

    def augmented(self, inputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        return (inputs, targets) if self.augment is None else self.augment(inputs, targets)

    def objective(self, inputs: Tensor, targets: Tensor, step: int) -> Objective:
        """What to minimise, and the values to log: each term, and their total as `loss`."""
        raise NotImplementedError

    def training_step(self, batch: Batch, batch_index: int) -> Tensor:
        with torch.autocast(self.device.type, enabled=False):
            inputs, targets = self.augmented(batch["input"], batch["target"])
        self.unlabelled = batch.get("unlabelled")
        minimised, values = self.objective(inputs, targets, self.global_step)
        self.watch.add(values, batch["name"])
        # Reading a value makes the host wait for the device, so only the steps that reach the log do it.
        trainer: Any = self.trainer
        if (self.global_step + 1) % (trainer.log_every_n_steps or _STEPS_BETWEEN_CHECKS) == 0:
            self.watch.check(self.current_epoch)
            for name, value in values.items():
                self.log(f"train/{name}", value.detach(), prog_bar=name == "loss")
        return minimised

    def optimizer_step(self, *arguments: Any, **options: Any) -> None:
        super().optimizer_step(*arguments, **options)
        if self.average is not None and self.ema:
            follow(self.average, self.network, decay=self.ema, step=self.global_step)

    def on_train_epoch_end(self) -> None:
        self.watch.check(self.current_epoch)

    def scheduled(self, optimizer: Optimizer) -> LRScheduler:
        trainer = self.trainer
        trainer.fit_loop.setup_data()
        total_steps = trainer.estimated_stepping_batches
        if not 0 < total_steps < math.inf:
            raise UserError("the learning-rate schedule needs an end: set trainer.max_epochs or trainer.max_steps")
        steps_per_epoch = math.ceil(trainer.num_training_batches / trainer.accumulate_grad_batches)
        return self.make_schedule(optimizer, total_steps=int(total_steps), steps_per_epoch=steps_per_epoch)

    def on_validation_epoch_start(self) -> None:
        self.watch.check(self.current_epoch)
        self.validation_scores = {}

    def validation_step(self, batch: Batch, batch_index: int) -> Tensor:
        with torch.autocast(self.device.type, enabled=False), without_tensor_float():
            output = self.validated(batch["input"])
            scores = self.scorer(output, batch["target"])
        self.validation_scores |= {name: score.values for name, score in zip(batch["name"], scores, strict=True)}
        return output

    def on_validation_epoch_end(self) -> None:
        self._log_means("val")

    def on_test_epoch_start(self) -> None:
        self.validation_scores = {}

    def test_step(self, batch: Batch, batch_index: int) -> Tensor:
        return self.validation_step(batch, batch_index)

    def on_test_epoch_end(self) -> None:
        self._log_means("test")

    def _log_means(self, stage: str) -> None:
        # Merging by name counts an image once, although the sampler repeats some to even out the processes.
        shards = [self.validation_scores] * self.trainer.world_size
        if len(shards) > 1:
            distributed.all_gather_object(shards, self.validation_scores)
        images = {name: values for shard in shards for name, values in shard.items()}
        for metric in self.scorer.names:
            defined = [values[metric] for values in images.values() if math.isfinite(values[metric])]
            self.log(f"{stage}/{metric}", fmean(defined or [math.nan]), prog_bar=True, sync_dist=True)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if self.record is not None:
            checkpoint[RECORD_KEY] = self.record.to_plain()
        checkpoint[_ALGORITHMS_KEY] = chosen_algorithms()
        self._swap_average(checkpoint)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        keep_algorithms(checkpoint.get(_ALGORITHMS_KEY, {}))
        self._swap_average(checkpoint)

    def _swap_average(self, checkpoint: dict[str, Any]) -> None:
        if self.average is not None:
            checkpoint["state_dict"] = swapped(checkpoint["state_dict"])
