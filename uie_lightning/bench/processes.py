"""Measuring in a process of its own, so that neither side inherits the other's memory, threads or settings."""

import contextlib
import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

import psutil

Result = TypeVar("Result")


def isolated(work: Callable[[], Result]) -> tuple[Result, float]:
    """What the picklable `work` returns, and its peak memory in megabytes."""
    # A fork server imports the libraries once, where each spawned process would take seconds.
    method = "forkserver" if "forkserver" in multiprocessing.get_all_start_methods() else "spawn"
    context = multiprocessing.get_context(method)
    context.set_forkserver_preload(["uie_lightning.runs.fitting", "timm", "kornia"])
    with ProcessPoolExecutor(1, context) as pool:
        process = psutil.Process(pool.submit(os.getpid).result())
        outcome = pool.submit(work)
        peak = peak_megabytes(process, until=outcome.done)
        return outcome.result(), peak


def peak_megabytes(process: psutil.Process, *, until: Callable[[], bool]) -> float:
    """Resident memory, sampled every 20 ms."""
    peak = 0
    while not until():
        with contextlib.suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    return peak / 1e6
