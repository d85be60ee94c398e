"""Which of several algorithms is fastest here: timed once on each machine, and remembered on disk."""

import hashlib
import math
import platform
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from time import perf_counter

import torch

from uie_lightning.errors import UserError
from uie_lightning.media.atomic import atomic_path
from uie_lightning.media.cache_folder import cache_folder

_ROUNDS = 3
# Closer than this, noise would choose.
_LEAST_GAIN = 1.05

_chosen: dict[str, str] = {}
_kept: dict[str, str] = {}
_is_exercising = ContextVar("is_exercising", default=False)


def chosen_algorithms() -> dict[str, str]:
    """The choices in force, to save with a checkpoint."""
    return _chosen | _kept


def keep_algorithms(choices: Mapping[str, str]) -> None:
    """Use a checkpoint's choices from now on, in place of this machine's and of any that were kept before."""
    _kept.clear()
    _kept.update(choices)


@contextmanager
def exercising_shortcuts() -> Iterator[None]:
    """Within this block the last algorithm is always taken, however small the task, so that it can be checked."""
    token = _is_exercising.set(True)
    try:
        yield
    finally:
        _is_exercising.reset(token)


def choose(task: str, algorithms: Sequence[str], *, guess: str, trial: Callable[[str], object] | None) -> str:
    """`trial` does the task with the named algorithm. Without one, and in a deterministic run, `guess` stands."""
    if _is_exercising.get():
        return algorithms[-1]
    if _kept.get(task) in algorithms:
        return _kept[task]
    if trial is None or torch.are_deterministic_algorithms_enabled():
        return guess
    if task not in _chosen:
        path = _file_for(task)
        _chosen[task] = _remembered(path, algorithms) or _remember(path, _fastest(algorithms, guess, trial))
    return _chosen[task]


def _fastest(algorithms: Sequence[str], guess: str, trial: Callable[[str], object]) -> str:
    """They take turns and each one's best time counts, so neither a first call nor a busy spell decides."""
    seconds = dict.fromkeys(algorithms, math.inf)
    for name in [*algorithms] * _ROUNDS:
        start = perf_counter()
        trial(name)
        seconds[name] = min(seconds[name], perf_counter() - start)
    seconds[guess] /= _LEAST_GAIN
    return min(seconds, key=seconds.__getitem__)


def _file_for(task: str) -> Path:
    """Machines can share a home folder, and processes can write at once: so one file for each machine and task."""
    machine = platform.machine(), sorted(torch.cpu.get_capabilities().items()), torch.get_num_threads()
    name = hashlib.sha256(repr((machine, torch.__version__, task)).encode()).hexdigest()[:24]
    return Path(cache_folder(), "algorithms", name)


def _remembered(path: Path, algorithms: Sequence[str]) -> str | None:
    with suppress(OSError, ValueError):
        if (name := path.read_text("ascii")) in algorithms:
            return name
    return None


def _remember(path: Path, name: str) -> str:
    with suppress(OSError, UserError), atomic_path(path) as partial:
        partial.write_text(name, "ascii")
    return name
