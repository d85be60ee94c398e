"""Fitting a job to the way it was launched."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

import torch
from filelock import FileLock, Timeout
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig


def gpu_count() -> int:
    return max(torch.cuda.device_count(), 1)


def ddp_strategy() -> str:
    """`ddp` runs the command again for each device, which would replay a whole sweep. Slurm starts its own tasks."""
    in_sweep = HydraConfig.initialized() and HydraConfig.get().mode == RunMode.MULTIRUN
    return "ddp_spawn" if in_sweep and "Slurm" not in HydraConfig.get().launcher._target_ else "ddp"


@contextmanager
def devices_for(trainer: DictConfig) -> Iterator[object]:
    """`trainer.devices`; but jobs that run side by side on one machine each take a GPU that no other holds."""
    hydra = HydraConfig.get()
    side_by_side = hydra.mode == RunMode.MULTIRUN and "Joblib" in hydra.launcher._target_
    if side_by_side and trainer.devices == 1 and trainer.accelerator != "cpu" and gpu_count() > 1:
        with free_slot(Path(hydra.sweep.dir), gpu_count()) as gpu:
            yield [gpu]
    else:
        yield trainer.devices


@contextmanager
def free_slot(folder: Path, slots: int) -> Iterator[int]:
    """Jobs end out of order, so a job's number does not say which slot is free. A killed job's lock dies with it."""
    for slot in cycle(range(slots)):
        lock = FileLock(folder / f".gpu-{slot}.lock")
        try:
            lock.acquire(timeout=0.1)
        except Timeout:
            continue
        try:
            yield slot
        finally:
            lock.release()
        return
