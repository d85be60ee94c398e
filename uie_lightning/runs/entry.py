"""Turning a function of a job into a command."""

import gc
import signal
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from uie_lightning.errors import causes
from uie_lightning.stopping import noting_stops

if TYPE_CHECKING:
    from uie_lightning.runs.job import Job


def run_command(work: Callable[["Job"], Any], command: str) -> None:
    """Run `work` once, or once for each point of a sweep. Unless all of it finishes, the exit code is not 0."""
    # The libraries make a million objects that never die. Scanning them again and again takes a quarter of the start.
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    with noting_stops() as received:
        try:
            # Only now, so that Ctrl-C during any import is caught.
            from uie_lightning.runs.dispatch import dispatch

            dispatch(work, command)
        except BaseException as error:
            if not received and not any(isinstance(cause, KeyboardInterrupt) for cause in causes(error)):
                raise
            _end_workers()
            print("Stopped. The same command carries on from the last whole epoch.", file=sys.stderr)
            sys.exit(128 + (received[0] if received else signal.SIGINT))


def _end_workers() -> None:
    """A signal to this process alone does not reach them, and Python would wait for them to finish training."""
    from multiprocessing import active_children

    for process in active_children():
        process.kill()
