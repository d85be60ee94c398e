"""Measuring in a process of its own, so that neither side inherits the other's memory, threads or settings."""

import contextlib
import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

import psutil

from uie_lightning.errors import UserError

Result = TypeVar("Result")


def isolated(work: Callable[[], Result]) -> tuple[Result, float]:
    """What the picklable `work` returns, and its peak memory in megabytes."""
    # A forked process would hang in the thread pool that PyTorch had started.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        process = psutil.Process(pool.submit(os.getpid).result())
        outcome = pool.submit(work)
        peak = peak_megabytes(process, until=outcome.done)
        if isinstance(outcome.exception(), BrokenProcessPool):
            raise UserError(f"the measured process was ended at {peak:.0f} MB; try a smaller --size or --batch-size")
        return outcome.result(), peak


def peak_megabytes(process: psutil.Process, *, until: Callable[[], bool]) -> float:
    """Resident memory, sampled every 20 ms."""
    peak = 0
    while not until():
        with contextlib.suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    return peak / 1e6
