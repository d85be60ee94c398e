"""Fitting a model, from the start or from its run folder's last checkpoint."""

import time
from dataclasses import dataclass
from pathlib import Path

import torch
from lightning import Callback
from lightning.pytorch.callbacks import LearningRateMonitor
from lightning.pytorch.loggers import Logger
from omegaconf import DictConfig

from uie_lightning.data.datamodule import EnhancementDataModule
from uie_lightning.networks.cost import count_parameters
from uie_lightning.runs.assemble import build_module, build_trainer, create, plain
from uie_lightning.training.checkpoints import AtomicCheckpointIO, best_checkpoint, checkpoint_callbacks
from uie_lightning.training.previews import Previews
from uie_lightning.training.throughput import Throughput
from uie_lightning.weights.store import StoredModel, load_model


@dataclass(frozen=True)
class Fitted:
    model: StoredModel
    device: torch.device
    limit_test_batches: float
    seconds: float | None
    """None for a resumed run, and for a method without weights."""


def fit(
    config: DictConfig,
    model: StoredModel,
    data: EnhancementDataModule,
    folder: Path,
    loggers: list[Logger],
    devices: object,
) -> Fitted | None:
    """The model of the best checkpoint, on the first process only. A method without weights passes through."""
    arguments = plain(config.trainer) | {"devices": devices}
    checkpoints = folder / "checkpoints"
    module = build_module(config, model) if count_parameters(model.network) else None
    callbacks: list[Callback] = [Previews(folder / "preview.png"), LearningRateMonitor("step"), Throughput()]
    callbacks += [create(callback) for callback in config.recipe.callbacks.values() if callback]
    if arguments["enable_checkpointing"]:
        callbacks += checkpoint_callbacks(checkpoints, validated=bool(data.split.val))
    plugins = [AtomicCheckpointIO()]
    trainer = build_trainer(default_root_dir=folder, logger=loggers, callbacks=callbacks, plugins=plugins, **arguments)

    last = checkpoints / "last.ckpt" if (checkpoints / "last.ckpt").exists() else None
    start = time.perf_counter()
    if module:
        trainer.print(f"{'Resuming' if last else 'Training'} {model.method} on {data.describe()}, in {folder}")
        trainer.fit(module, data, ckpt_path=last, weights_only=True)
        best = best_checkpoint(trainer, checkpoints)
    seconds = None if last or not module else time.perf_counter() - start
    if not trainer.is_global_zero:
        return None
    if module:
        model = load_model(best, network=model.class_name if "." in model.class_name else None)
    return Fitted(model, trainer.strategy.root_device, trainer.limit_test_batches, seconds)
