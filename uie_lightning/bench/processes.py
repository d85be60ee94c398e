"""Measuring in a process of its own, so that neither side inherits the other's memory, threads or settings."""

import contextlib
import multiprocessing
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.context import BaseContext
from typing import TypeVar

import psutil
import torch

from uie_lightning.errors import UserError

Result = TypeVar("Result")

UIE = "from uie_lightning.cli import main; main()"
"""The `uie` command, as a script for `python -c`."""


def isolated(work: Callable[[], Result]) -> tuple[Result, float]:
    """What the picklable `work` returns, and its peak memory in megabytes."""
    with ProcessPoolExecutor(1, _fresh_processes()) as pool:
        process = psutil.Process(pool.submit(os.getpid).result())
        outcome = pool.submit(work)
        peak = peak_megabytes(process, until=outcome.done)
        if isinstance(outcome.exception(), BrokenProcessPool):
            raise UserError(f"the measured process was ended at {peak:.0f} MB; try a smaller --size or --batch-size")
        return outcome.result(), peak


def _fresh_processes() -> BaseContext:
    """A fork of this process would hang in PyTorch's thread pool. One of a server that has only imported does not."""
    if sys.platform != "linux" or torch.cuda.is_available():
        return multiprocessing.get_context("spawn")
    multiprocessing.set_forkserver_preload(["uie_lightning.bench.training", "timm"])
    return multiprocessing.get_context("forkserver")


def peak_megabytes(process: psutil.Process, *, until: Callable[[], bool]) -> float:
    """Resident memory, sampled every 20 ms."""
    peak = 0
    while not until():
        with contextlib.suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    return peak / 1e6
