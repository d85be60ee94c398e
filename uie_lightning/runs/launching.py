"""Fitting a job to the way it was launched."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode

from uie_lightning.errors import UserError


def gpu_count() -> int:
    import torch

    return max(torch.cuda.device_count(), 1)


def slurm_tasks() -> int | None:
    """As Lightning sees it: an interactive allocation starts no tasks."""
    is_interactive = os.environ.get("SLURM_JOB_NAME") in ("bash", "interactive")
    return None if is_interactive or "SLURM_NTASKS" not in os.environ else int(os.environ["SLURM_NTASKS"])


def is_one_of_several() -> bool:
    """Whether `srun` or `torchrun` started this command for each device."""
    return (slurm_tasks() or 1) > 1 or "TORCHELASTIC_RUN_ID" in os.environ


def is_leader() -> bool:
    return not any(int(os.environ.get(key) or 0) for key in ("RANK", "LOCAL_RANK", "NODE_RANK", "SLURM_PROCID"))


def ddp_strategy() -> str:
    """`ddp` runs the command again for each device, which would replay a whole sweep or script."""
    is_single_run = HydraConfig.initialized() and HydraConfig.get().mode == RunMode.RUN
    return "ddp" if is_single_run or is_one_of_several() else "ddp_spawn"


def cluster_plugins(trainer: dict[str, Any]) -> list[Any]:
    """Under Slurm, Lightning starts no processes, and would train in as many as there are tasks without a word."""
    from lightning.pytorch.plugins.environments import LightningEnvironment

    tasks, devices, nodes = slurm_tasks(), trainer["devices"], trainer["num_nodes"]
    if tasks is None:
        return []
    if tasks == nodes == 1:
        return [] if devices == 1 else [LightningEnvironment()]
    each = len(devices) if isinstance(devices, list) else gpu_count() if devices in ("auto", -1) else int(devices)
    if tasks != each * nodes:
        raise UserError(
            f"Slurm started {tasks} tasks for {each} devices on each of {nodes} nodes; ask for one task for each "
            "device (--ntasks-per-node, or hydra.launcher.tasks_per_node), or for one task on one node"
        )
    return []


@contextmanager
def own_gpu(trainer: dict[str, Any], locks: Path | None) -> Iterator[dict[str, Any]]:
    """The Trainer's arguments; jobs that run side by side on one machine each take a GPU that no other holds."""
    if locks and trainer["devices"] == 1 and trainer["accelerator"] != "cpu" and gpu_count() > 1:
        with free_slot(locks, gpu_count()) as gpu:
            yield trainer | {"devices": [gpu]}
    else:
        yield trainer


@contextmanager
def free_slot(folder: Path, slots: int) -> Iterator[int]:
    """Jobs end out of order, so a job's number does not say which slot is free. A killed job's lock dies with it."""
    from filelock import FileLock, Timeout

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
