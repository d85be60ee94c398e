"""One process at a time writes to a run folder or an output folder."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from uie_lightning.media.atomic import PARTIAL, check_folder

LOCK_NAME = ".uie-lock"


@contextmanager
def owned(folder: Path) -> Iterator[None]:
    """Wait until no other process holds the folder. The system frees the lock of a process that is killed."""
    check_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    lock, at_work = FileLock(folder / LOCK_NAME), folder / f"{PARTIAL}work"
    try:
        lock.acquire(timeout=0)
    except Timeout:
        print(f"Waiting for another process that is writing to {folder}.", file=sys.stderr)
        lock.acquire()
    try:
        # Only a killed owner leaves this mark, so a large folder is not searched at every start.
        if at_work.exists():
            _remove_partial_files(folder)
        at_work.touch()
        yield
    finally:
        at_work.unlink(missing_ok=True)
        lock.release()


def _remove_partial_files(folder: Path) -> None:
    for parent, children, files in os.walk(folder):
        children[:] = [child for child in children if not Path(parent, child, LOCK_NAME).exists()]
        for name in files:
            if name.startswith(PARTIAL):
                Path(parent, name).unlink()
