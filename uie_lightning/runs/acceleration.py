"""What `fast=true` chooses for a training run."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from lightning import Trainer
from torch import nn

from uie_lightning.speed.hardware import gains_from_bfloat16, reuse_freed_memory
from uie_lightning.speed.layers import fast_layers
from uie_lightning.training.base import EnhancementModule

_FUSABLE = ("torch.optim.Adam", "torch.optim.AdamW")


def fast_trainer_arguments(arguments: dict[str, Any], network: nn.Module, *, fixed_size: bool) -> dict[str, Any]:
    """Values for the Trainer's arguments that the user left at null."""
    on_cuda = arguments["accelerator"] in ("auto", "gpu", "cuda") and torch.cuda.is_available()
    on_mps = arguments["accelerator"] in ("auto", "gpu", "mps") and torch.backends.mps.is_available()
    device = torch.device("cuda" if on_cuda else "mps" if on_mps else "cpu")
    chosen = {
        "precision": "bf16-mixed" if gains_from_bfloat16(network, device) else None,
        # cuDNN times its algorithms anew for every size.
        "benchmark": on_cuda and fixed_size and not arguments["deterministic"],
    }
    return {key: value for key, value in chosen.items() if arguments[key] is None}


@contextmanager
def accelerated(module: EnhancementModule, trainer: Trainer, optimizer: dict[str, Any]) -> Iterator[None]:
    """`optimizer` is its config."""
    # Lightning refuses to clip the gradients of a fused optimiser under mixed precision.
    is_clipped = trainer.gradient_clip_val and "mixed" in trainer.precision
    if optimizer["_target_"] in _FUSABLE and not is_clipped and not optimizer.keys() & {"fused", "foreach"}:
        module.make_optimizer = partial(module.make_optimizer, fused=True)
    reuse_freed_memory()
    with fast_layers(module.network, module.loss):
        yield
