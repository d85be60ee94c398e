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
    """Compiles a network together with its loss. Unless `always`, only a supervised one in a long run on CUDA.

    On a CPU the compiled attention blocks are slower than the fast layers.
    """

    def __init__(self, *, always: bool) -> None:
        self.always = always
        self._graphs_before: int | None = None

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        is_long = trainer.estimated_stepping_batches - trainer.global_step >= _LEAST_STEPS
        repays = module.device.type == "cuda" and is_long and is_large(module.network)
        if not self.always and not (repays and isinstance(module, SupervisedModule)):
            return
        if not _has_compiler(module.device):
            trainer.print("Training without compiling, as torch.compile does not work here.")
            return
        trainer.print("Compiling, which takes some minutes the first time; compile=false turns it off.")
        # The compiler gives up on a function after eight variants, and each job of a sweep adds some.
        torch.compiler.reset()
        self._graphs_before = _graphs()
        # What the compiler cannot handle runs as it is.
        torch._dynamo.config.suppress_errors = True
        torch._logging.set_logs(dynamo=logging.ERROR, inductor=logging.ERROR)
        if hasattr(module, "adversaries"):
            # A compiled critic would have no second derivative for its gradient penalty.
            module.forward = torch.compile(module.forward, dynamic=False)  # type: ignore[method-assign]
            return
        # A CUDA graph reuses its memory, so gradients can neither accumulate over steps nor be sent while it runs.
        is_alone = trainer.world_size == trainer.accumulate_grad_batches == 1
        mode = "reduce-overhead" if is_alone and module.device.type == "cuda" else "default"
        compiled = torch.compile(module.objective, mode=mode, dynamic=False)

        def objective(*arguments: Any) -> Any:
            # The last step's gradients lie in the memory that this one is about to reuse.
            if is_alone:
                module.zero_grad()
            torch.compiler.cudagraph_mark_step_begin()
            return compiled(*arguments)

        module.objective = objective

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        if self._graphs_before is not None and _graphs() == self._graphs_before:
            trainer.print("Nothing could be compiled; training goes on without.")
        self._graphs_before = None

    def on_train_end(self, trainer: Trainer, module: Any) -> None:
        for name in ("objective", "forward"):
            vars(module).pop(name, None)


def _graphs() -> int:
    return torch._dynamo.utils.counters["stats"]["unique_graphs"]


def _has_compiler(device: torch.device) -> bool:
    try:
        torch.compile(lambda values: values.sin() + 1)(torch.zeros(64, device=device))
    except RuntimeError:
        return False
    return True
