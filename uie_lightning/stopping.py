"""Ctrl-C and SIGTERM, which a library that is loading or calling back may turn into another error."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_received: list[int] = []


@contextmanager
def noting_stops() -> Iterator[list[int]]:
    """Both signals raise KeyboardInterrupt, so that unfinished files are cleared away. Yields those received."""

    def stop(number: int, frame: object) -> None:
        _received.append(number)
        raise KeyboardInterrupt

    stoppers = [number for number in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(number) != signal.SIG_IGN]
    earlier = {number: signal.signal(number, stop) for number in stoppers}
    try:
        yield _received
    finally:
        _received.clear()
        for number, handler in earlier.items():
            signal.signal(number, handler)


def raise_if_stopped() -> None:
    """For code that carries on after an error, which may have been the stop."""
    if _received:
        raise KeyboardInterrupt
