"""The `uie` command. Each subcommand has a module, which imports the layers below only when it runs."""

import atexit
import gc
import signal
import sys

from uie_lightning.errors import INTERRUPTED, explain


def _skip_last_collection() -> None:
    """It takes a tenth of a short job. Some of PyTorch's companions would report the frozen objects as leaks."""
    if "torch" not in sys.modules:
        gc.freeze()


def main() -> None:
    atexit.register(_skip_last_collection)
    signals = []

    def interrupt(number: int, frame: object) -> None:
        signals.append(number)
        raise KeyboardInterrupt

    # A process that is told to end clears away its unfinished file, as after Ctrl-C.
    signal.signal(signal.SIGTERM, interrupt)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    try:
        # Only now, so that Ctrl-C during the imports is caught too.
        from uie_lightning.cli.commands import app

        app()
    except BaseException as error:
        # A library that is loading or calling back may swallow the interrupt, or turn it into another error.
        if signals:
            print("Stopped. No file is half-written; run the same command to carry on.", file=sys.stderr)
            sys.exit(INTERRUPTED)
        if message := explain(error, memory_advice="close other programs or work on smaller images"):
            sys.exit(f"error: {message}")
        raise
