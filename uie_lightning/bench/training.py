"""Training as `train` does it, against a plain loop."""

import contextlib
import io
import os
import statistics
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from lightning import Trainer
from lightning.pytorch.loggers import CSVLogger
from lightning.pytorch.profilers import SimpleProfiler
from omegaconf import DictConfig

from uie_lightning.bench.clock import StepClock
from uie_lightning.bench.plain_loop import plain_batches, train_plainly
from uie_lightning.bench.processes import isolated
from uie_lightning.bench.subjects import training_config, untrained_model, write_pairs
from uie_lightning.bench.timing import Row, comparison_row, device_megabytes
from uie_lightning.bench.unaided import UNAIDED, unaided
from uie_lightning.data.datamodule import EnhancementDataModule
from uie_lightning.runs.assemble import build_data, build_module, build_training, trainer_arguments
from uie_lightning.runs.fitting import fit

BASELINE = "plain float32 loop"


@dataclass(frozen=True)
class _Run:
    clock: StepClock
    device_peak: float | None
    waiting: float | None = None


def training_rows(
    model: str,
    *,
    size: int | None,
    batch_size: int | None,
    steps: int,
    device: torch.device,
    compile: bool = False,
    against_unaided: bool = False,
) -> list[Row]:
    """Both sides have the same first weights and batches, and the recipe's loss with an untrained feature network."""
    config = training_config(model, ["data=paired", "logger=csv"])
    size, batch_size = size or config.data.train_size or config.data.image_size, batch_size or config.data.batch_size
    with tempfile.TemporaryDirectory() as scratch:
        write_pairs(Path(scratch), steps * batch_size + 1)
        changes = {
            "compile": compile,
            "data": {"inputs": f"{scratch}/input", "references": f"{scratch}/reference", "split": "random"}
            | {"train_size": size, "crop": None, "batch_size": batch_size, "test_share": 1e-9, "val_share": 0},
            "loss": {"perceptual": {"pretrained": False}},
            "recipe": {"callbacks": dict.fromkeys(config.recipe.callbacks)},
            "trainer": {"accelerator": device.type, "devices": 1 if device.index is None else [device.index]}
            | {"max_epochs": 1, "enable_checkpointing": False, "enable_progress_bar": False, "profiler": "simple"},
        }
        config.merge_with(changes)
        measure = partial(_plain, config, device, Path(scratch))
        # Ours runs between the baselines and after the long compile, so that all three meet the same load.
        tuned = isolated(partial(measure, is_unaided=True))[0] if against_unaided else None
        ours, peak = isolated(partial(_ours, config, device, Path(scratch)))
        plain, plain_peak = isolated(measure)
    name = f"{model}, {batch_size}×{size}×{size}"
    memory = {"peak_mb": ours.device_peak or peak, "baseline_peak_mb": plain.device_peak or plain_peak}
    step = comparison_row(
        f"{name}, one step", ours.clock.steady_seconds, baseline=BASELINE, baseline_value=plain.clock.steady_seconds
    )
    whole = comparison_row(
        f"{name}, all {steps} steps",
        ours.clock.total_seconds,
        baseline=BASELINE,
        baseline_value=plain.clock.total_seconds,
    )
    losses = {"loss": statistics.fmean(ours.clock.losses), "baseline_loss": statistics.fmean(plain.clock.losses)}
    rows = [step | memory | {"waiting_share": ours.waiting, "compiled": ours.clock.has_compiled}, whole | losses]
    if tuned is not None:
        row = comparison_row(step["name"], step["value"], baseline=UNAIDED, baseline_value=tuned.clock.steady_seconds)
        rows.append(row | {"baseline_compiled": tuned.clock.has_compiled})
    return rows


def _ours(config: DictConfig, device: torch.device, scratch: Path) -> _Run:
    os.environ["UIE_CACHE_DIR"] = str(scratch / "cache")
    data, clock = build_data(config.data), StepClock()
    _fill_cache(data)
    training = build_training(config, untrained_model(config))
    training.callbacks.append(clock)
    with contextlib.redirect_stdout(io.StringIO()):
        trainer = fit(training, data, trainer_arguments(config), scratch / "run", [CSVLogger(scratch)]).trainer
    return _Run(clock, device_megabytes(device), _waiting_seconds(trainer) / clock.steady_seconds)


def _plain(config: DictConfig, device: torch.device, scratch: Path, *, is_unaided: bool = False) -> _Run:
    module, clock = build_module(config, untrained_model(config)).to(device), StepClock()
    data = build_data(config.data)
    if is_unaided:
        # The network and the loss's terms, since a compiled critic has no second derivative.
        for part in (module.network, module.loss):
            part.forward = unaided(part.forward, part, module.network, device)  # type: ignore[method-assign]
    pairs = [data.source.files[data.split.train[index]] for index in data.train_dataloader().sampler]
    batches = plain_batches(pairs, config.data.batch_size, config.data.train_size)
    train_plainly(module, batches, clock, steps=len(data.train_dataloader()), clip=config.trainer.gradient_clip_val)
    return _Run(clock, device_megabytes(device))


def _fill_cache(data: EnhancementDataModule) -> None:
    """As the first epoch of the first job of a sweep does for all the others."""
    for _ in data.train_dataloader():
        pass


def _waiting_seconds(trainer: Trainer) -> float:
    profiler = trainer.profiler  # type: ignore[attr-defined]
    assert isinstance(profiler, SimpleProfiler)
    return statistics.median(profiler.recorded_durations["[_TrainingEpochLoop].train_dataloader_next"])
