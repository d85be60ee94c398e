"""Serving the page on this machine's loopback address."""

import asyncio
import os
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from aiohttp import web

from uie_lightning.errors import UserError
from uie_lightning.preview.guard import LOOPBACK, guard
from uie_lightning.preview.routes import Routes

# Enough to name every file of a dive of a million.
_MOST_REQUEST_BYTES = 8_000_000


@contextmanager
def serving(routes: Routes, *, port: int = 0) -> Iterator[str]:
    """Yield the link that opens the page. The server runs in a thread, so Ctrl-C reaches the caller."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise UserError(f"port {port}: {cause}; choose another, or leave out --port") from error
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    app = web.Application(middlewares=[guard(token, port)], client_max_size=_MOST_REQUEST_BYTES)
    app.add_routes(routes.table(f"/{token}"))
    # Work for a tile that has been scrolled past is dropped with its request.
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.5)

    async def start() -> None:
        await runner.setup()
        await web.SockSite(runner, listener).start()

    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        asyncio.run_coroutine_threadsafe(start(), loop).result()
        yield f"http://{LOOPBACK}:{port}/{token}/"
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
        routes.close()
