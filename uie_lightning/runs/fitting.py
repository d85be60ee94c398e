"""Fitting a model, from the start or from its run folder's last checkpoint."""

import logging
import sys
import time
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lightning import Callback, Trainer
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch.callbacks import LearningRateMonitor
from lightning.pytorch.loggers import Logger

from uie_lightning.data.datamodule import EnhancementDataModule
from uie_lightning.errors import UserError
from uie_lightning.runs.acceleration import accelerated, fast_path_note, fast_trainer_arguments
from uie_lightning.runs.assemble import Training
from uie_lightning.runs.launching import cluster_plugins, is_leader
from uie_lightning.training.batch_norm import SharedBatchNorms
from uie_lightning.training.checkpoints import AtomicCheckpointIO, best_checkpoint, best_score, checkpoint_callbacks
from uie_lightning.training.compiling import Compiling
from uie_lightning.training.previews import Previews
from uie_lightning.training.throughput import Throughput

# Lightning's advice against what this project does on purpose, and its notes on its own internals.
_NOISE = (
    r".*does not have many workers",
    r".*Checkpoint directory .* exists and is not empty",
    r".*Experiment logs directory .* exists and is not empty",
    r".*number of training batches .* is smaller than the logging interval",
    r".*Found \d+ module\(s\) in eval mode",
    r".*Total length of `DataLoader` across ranks is zero",
    r".*You have overridden `(on_after_batch_transfer|transfer_batch_to_device)`",
    r".*could not find the monitored key",
    r".*`isinstance\(treespec, LeafSpec\)` is deprecated",
)


@dataclass(frozen=True)
class Fitted:
    trainer: Trainer
    best: Path
    details: dict[str, Any]


def build_trainer(arguments: dict[str, Any], plugins: Sequence[Any] = (), **more: Any) -> Trainer:
    for message in _NOISE:
        warnings.filterwarnings("ignore", message)
    for library in ("lightning.pytorch", "lightning.fabric", "lightning.pytorch.utilities.rank_zero"):
        logging.getLogger(library).setLevel(logging.WARNING)
    everything: dict[str, Any] = {**arguments, "logger": False, **more}
    try:
        return Trainer(**everything, plugins=[*plugins, *cluster_plugins(arguments)])
    except (MisconfigurationException, TypeError, ValueError) as error:
        raise UserError(f"trainer: {error}") from error


def fit(
    training: Training, data: EnhancementDataModule, arguments: dict[str, Any], folder: Path, loggers: list[Logger]
) -> Fitted:
    """`arguments` are the Trainer's."""
    module, checkpoints, fault = training.module, folder / "checkpoints", None
    if training.fast:
        chosen, fault = fast_trainer_arguments(arguments, module, fixed_size=data.has_fixed_size)
        arguments = arguments | chosen
    if fault and is_leader():
        print(f"Training in plain float32, as the fast path is at fault. {fault}", file=sys.stderr)
    is_fast = training.fast and not fault

    callbacks: list[Callback] = [Previews(folder / "preview.png"), LearningRateMonitor("step"), Throughput()]
    callbacks += training.callbacks
    if training.compile is True or (training.compile and is_fast and data.has_fixed_size):
        callbacks.append(Compiling(always=training.compile is True))
    if arguments["enable_checkpointing"]:
        callbacks += checkpoint_callbacks(checkpoints, validated=bool(data.split.val))
    plugins = [AtomicCheckpointIO(), *([] if arguments["sync_batchnorm"] else [SharedBatchNorms()])]
    trainer = build_trainer(arguments, plugins, default_root_dir=folder, logger=loggers, callbacks=callbacks)

    last = checkpoints / "last.ckpt" if (checkpoints / "last.ckpt").exists() else None
    method = module.record.method if module.record else type(module.network).__name__
    trainer.print(f"{'Resuming' if last else 'Training'} {method} on {data.describe()}, in {folder}")
    start = time.perf_counter()
    try:
        with accelerated(module, trainer, training.optimizer) if is_fast else nullcontext():
            trainer.fit(module, data, ckpt_path=last, weights_only=True)
    except SystemExit as stop:
        # Lightning answers Ctrl-C and SIGTERM by ending the process, for SIGTERM with the code of success.
        raise KeyboardInterrupt from stop
    seconds, best = time.perf_counter() - start, best_checkpoint(trainer, checkpoints)
    details = {
        "train_seconds": None if last else seconds,
        "precision": trainer.precision,
        "fast_path": fast_path_note(training.fast, fault),
        "processes": trainer.world_size,
        "validation_psnr": best_score(best) if trainer.is_global_zero else None,
    }
    return Fitted(trainer, best, details)
