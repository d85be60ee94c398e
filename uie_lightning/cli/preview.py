"""`uie preview`."""

import signal
import sys
import threading
import time
import warnings
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from uie_lightning.cli import controls as options
from uie_lightning.cli.enhance import say
from uie_lightning.enhance.sheet import SHEET_NAME
from uie_lightning.errors import INTERRUPTED


def preview(
    inputs: Annotated[list[Path], Argument(help="Photos, videos, or folders of them.", readable=False)],
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="The folder for the adjustments and results.", show_default="NAME-corrected"),
    ] = None,
    model: options.ModelOption = None,
    open_browser: Annotated[bool, Option("--open/--no-open", help="Open the page in your browser.")] = True,
    port: Annotated[int, Option(min=0, max=65535, help="On 127.0.0.1.", show_default="a free one")] = 0,
    device: Annotated[str, Option(help="Where the network runs: cpu, cuda or mps.")] = "cpu",
    network: options.NetworkOption = None,
) -> None:
    """See and adjust a correction in your browser, and then write it."""
    from uie_lightning.preview.adjustments import Adjustments
    from uie_lightning.preview.dive import Dive
    from uie_lightning.preview.routes import Routes
    from uie_lightning.preview.server import serving

    # Pillow warns of the small flaws that many cameras leave in their tags.
    warnings.filterwarnings("ignore", module="PIL")
    dive = Dive(inputs, output)
    adjustments = Adjustments(dive, device=device, network=network)
    routes = Routes(dive, adjustments)
    with serving(routes, port=port) as link:
        if model is not None:
            adjustments.change(None, {"model": model})
        # Ctrl-C is the ordinary way to end here, and no sign of work left undone.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            say(f"{link}\nAdjustments are saved in {dive.output / SHEET_NAME}. Press Ctrl-C to end.")
            if open_browser:
                # Some browsers return only when they are closed.
                threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
            while True:
                time.sleep(3600)
        unfinished = routes.writing is not None and routes.writing.running
    if unfinished:
        print("Stopped. No file is half-written; write again to carry on.", file=sys.stderr)
        raise Exit(INTERRUPTED)
