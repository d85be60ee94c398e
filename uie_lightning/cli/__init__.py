"""The `uie` command. Each subcommand has a module, which imports the layers below only when it runs."""

import atexit
import gc
import sys

from uie_lightning.errors import INTERRUPTED, explain
from uie_lightning.stopping import noting_stops


def _skip_last_collection() -> None:
    """It takes a tenth of a short job. Some of PyTorch's companions would report the frozen objects as leaks."""
    if "torch" not in sys.modules:
        gc.freeze()


def main() -> None:
    atexit.register(_skip_last_collection)
    with noting_stops() as received:
        try:
            # Only now, so that Ctrl-C during the imports is caught too.
            from uie_lightning.cli.commands import app

            app()
        except BaseException as error:
            if received:
                print("Stopped. No file is half-written; run the same command to carry on.", file=sys.stderr)
                sys.exit(INTERRUPTED)
            if message := explain(error, memory_advice="close other programs or work on smaller images"):
                sys.exit(f"error: {message}")
            raise
