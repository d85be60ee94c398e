"""Fitting a model, from the start or from its run folder's last checkpoint."""

import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lightning import Callback, Trainer
from lightning.pytorch.callbacks import LearningRateMonitor
from lightning.pytorch.loggers import Logger
from omegaconf import DictConfig

from uie_lightning.data.datamodule import EnhancementDataModule
from uie_lightning.networks.cost import count_parameters
from uie_lightning.runs.acceleration import accelerated, fast_trainer_arguments
from uie_lightning.runs.assemble import build_module, build_trainer, create, plain
from uie_lightning.training.checkpoints import AtomicCheckpointIO, best_checkpoint, checkpoint_callbacks
from uie_lightning.training.compiling import Compiling
from uie_lightning.training.previews import Previews
from uie_lightning.training.throughput import Throughput
from uie_lightning.weights.store import StoredModel, load_model


@dataclass(frozen=True)
class Fitted:
    model: StoredModel
    trainer: Trainer
    details: dict[str, Any] = field(default_factory=dict)


def fit(
    config: DictConfig,
    model: StoredModel,
    data: EnhancementDataModule,
    folder: Path,
    loggers: list[Logger],
    devices: object,
    observers: Sequence[Callback] = (),
) -> Fitted:
    """On the first process, the model of the best checkpoint. A method without weights passes through."""
    arguments = plain(config.trainer) | {"devices": devices}
    if not count_parameters(model.network):
        return Fitted(model, build_trainer(logger=False, **arguments))
    module, checkpoints = build_module(config, model), folder / "checkpoints"
    if config.fast:
        arguments |= fast_trainer_arguments(arguments, model.network, fixed_size=data.has_fixed_size)
    callbacks = [*_callbacks(config, data, folder), *observers]
    plugins = [AtomicCheckpointIO()]
    trainer = build_trainer(default_root_dir=folder, logger=loggers, callbacks=callbacks, plugins=plugins, **arguments)

    last = checkpoints / "last.ckpt" if (checkpoints / "last.ckpt").exists() else None
    trainer.print(f"{'Resuming' if last else 'Training'} {model.method} on {data.describe()}, in {folder}")
    start = time.perf_counter()
    with accelerated(module, trainer, plain(config.optim.optimizer)) if config.fast else nullcontext():
        trainer.fit(module, data, ckpt_path=last, weights_only=True)
    best = best_checkpoint(trainer, checkpoints)
    details = {"train_seconds": None if last else time.perf_counter() - start, "precision": trainer.precision}
    if trainer.is_global_zero:
        model = load_model(best, network=model.class_name if "." in model.class_name else None)
    return Fitted(model, trainer, details)


def _callbacks(config: DictConfig, data: EnhancementDataModule, folder: Path) -> list[Callback]:
    callbacks = [Previews(folder / "preview.png"), LearningRateMonitor("step"), Throughput()]
    callbacks += [create(callback) for callback in config.recipe.callbacks.values() if callback]
    if config.compile is True or (config.compile and config.fast and data.has_fixed_size):
        callbacks.append(Compiling(always=config.compile is True))
    if config.trainer.enable_checkpointing:
        callbacks += checkpoint_callbacks(folder / "checkpoints", validated=bool(data.split.val))
    return callbacks
