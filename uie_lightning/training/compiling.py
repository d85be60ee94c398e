"""Compiling a training step, where that repays the wait."""

import logging
from typing import Any

import torch
from lightning import Callback, Trainer

from uie_lightning.speed.hardware import is_large
from uie_lightning.training.supervised import SupervisedModule

# Compiling takes minutes, and saves milliseconds in each step.
_LEAST_STEPS = 20_000


class Compiling(Callback):
    """Compiles a supervised network together with its loss. Unless `always`, only in a long run on a CUDA device.

    On a CPU the compiled attention blocks are slower than the fast layers.
    """

    def __init__(self, *, always: bool) -> None:
        self.always = always

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        is_long = trainer.estimated_stepping_batches - trainer.global_step >= _LEAST_STEPS
        repays = module.device.type == "cuda" and is_long and is_large(module.network)
        if not isinstance(module, SupervisedModule) or not (self.always or repays):
            return
        if not _has_compiler(module.device):
            trainer.print("Training without compiling, as torch.compile does not work here.")
            return
        trainer.print("Compiling, which takes some minutes the first time; compile=false turns it off.")
        # What the compiler cannot handle runs as it is.
        torch._dynamo.config.suppress_errors = True
        torch._logging.set_logs(dynamo=logging.ERROR, inductor=logging.ERROR)
        # A CUDA graph reuses its memory, so gradients can neither accumulate over steps nor be sent while it runs.
        is_alone = trainer.world_size == trainer.accumulate_grad_batches == 1
        mode = "reduce-overhead" if is_alone and module.device.type == "cuda" else "default"
        compiled = torch.compile(module.objective, mode=mode, dynamic=False)

        def objective(inputs: torch.Tensor, targets: torch.Tensor, step: int) -> Any:
            # The last step's gradients lie in the memory that this one is about to reuse.
            if is_alone:
                module.zero_grad()
            torch.compiler.cudagraph_mark_step_begin()
            return compiled(inputs, targets, 0)

        module.objective = objective  # type: ignore[method-assign]

    def on_train_end(self, trainer: Trainer, module: Any) -> None:
        vars(module).pop("objective", None)


def _has_compiler(device: torch.device) -> bool:
    try:
        torch.compile(lambda values: values.sin() + 1)(torch.zeros(64, device=device))
    except RuntimeError:
        return False
    return True
