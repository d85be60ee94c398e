"""Learning-rate schedules. Each is stepped after every optimiser step."""

import math
from collections.abc import Callable

from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR, LRScheduler

Schedule = Callable[..., LRScheduler]


def cosine(
    optimizer: Optimizer, *, total_steps: int, steps_per_epoch: int, final_lr: float = 0.0, warmup: float = 0.0
) -> LRScheduler:
    """Rise in a line over the `warmup` share of the run, then fall along half a cosine to `final_lr`."""
    floor = min(final_lr / optimizer.defaults["lr"], 1.0)
    rising = round(warmup * total_steps)

    def factor(step: int) -> float:
        if step < rising:
            return (step + 1) / rising
        progress = min((step - rising) / max(total_steps - rising - 1, 1), 1.0)
        return floor + (1 - floor) * (1 + math.cos(math.pi * progress)) / 2

    return LambdaLR(optimizer, factor)


def step_decay(
    optimizer: Optimizer, *, total_steps: int, steps_per_epoch: int, epochs: int, factor: float
) -> LRScheduler:
    """Multiply the rate by `factor` every `epochs` epochs."""
    return LambdaLR(optimizer, lambda step: factor ** (step // (epochs * steps_per_epoch)))


def constant(optimizer: Optimizer, *, total_steps: int, steps_per_epoch: int) -> LRScheduler:
    return LambdaLR(optimizer, lambda step: 1.0)
