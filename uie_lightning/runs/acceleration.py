"""What `fast=true` chooses for a training run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from lightning import Trainer

from uie_lightning.speed.hardware import gains_from_bfloat16, reuse_freed_memory
from uie_lightning.speed.layers import fast_layers
from uie_lightning.speed.verification import fast_path_fault
from uie_lightning.training.base import EnhancementModule

_FUSABLE = ("torch.optim.Adam", "torch.optim.AdamW")


def fast_trainer_arguments(
    arguments: dict[str, Any], module: EnhancementModule, *, fixed_size: bool
) -> tuple[dict[str, Any], str | None]:
    """Values for the Trainer's arguments that the user left at null; or none, and why the fast path cannot be used."""
    device = _device(arguments)
    mixed = arguments["precision"] is None and gains_from_bfloat16(module.network, device)
    precision = torch.bfloat16 if mixed else None
    if fault := fast_path_fault(module.network, module.loss, device=device, precision=precision):
        return {}, fault
    chosen = {
        "precision": "bf16-mixed" if mixed else None,
        # cuDNN times its algorithms anew for every size.
        "benchmark": device.type == "cuda" and fixed_size and not arguments["deterministic"],
    }
    return {key: value for key, value in chosen.items() if arguments[key] is None}, None


def fast_path_note(fast: bool, fault: str | None) -> str:
    return f"failed: {fault}" if fault else "verified" if fast else "off"


@contextmanager
def accelerated(module: EnhancementModule, trainer: Trainer, optimizer: dict[str, Any]) -> Iterator[None]:
    """`optimizer` is its config."""
    # Lightning refuses to clip the gradients of a fused optimiser under mixed precision.
    is_clipped = trainer.gradient_clip_val and "mixed" in trainer.precision
    if optimizer["_target_"] in _FUSABLE and not is_clipped and not optimizer.keys() & {"fused", "foreach"}:
        module.make_optimizer = partial(module.make_optimizer, fused=True)
    reuse_freed_memory()
    with fast_layers(module.network, module.loss, module.validated):
        yield


def _device(arguments: dict[str, Any]) -> torch.device:
    """This process's own, which the Trainer cannot be asked for before its precision is chosen."""
    if arguments["accelerator"] in ("auto", "gpu", "cuda") and torch.cuda.is_available():
        rank = int(os.environ.get("LOCAL_RANK") or os.environ.get("SLURM_LOCALID") or 0)
        listed = arguments["devices"] if isinstance(arguments["devices"], list) else range(torch.cuda.device_count())
        return torch.device("cuda", listed[rank % len(listed)])
    on_mps = arguments["accelerator"] in ("auto", "gpu", "mps") and torch.backends.mps.is_available()
    return torch.device("mps" if on_mps else "cpu")
