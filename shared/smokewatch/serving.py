"""Serves an ASGI app over HTTP until the process stops."""

import socket
import threading
from collections.abc import Awaitable, Callable

from smokewatch.errors import UserError

DRAIN_SECONDS = 5


def listen(host: str, port: int, remedy: str) -> socket.socket:
    """Apart from `serve`, so that a port in use is reported before any other work is done."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise UserError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. {remedy}"
        ) from error
    # Connections inherit this. Without it, a reply in two parts waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(
    app: Callable[..., Awaitable[None]], listener: socket.socket, stopping: threading.Event
) -> None:
    import uvicorn

    class Server(uvicorn.Server):
        async def on_tick(self, counter: int) -> bool:
            return await super().on_tick(counter) or stopping.is_set()

    config = uvicorn.Config(
        app,
        interface="asgi3",
        access_log=False,  # addresses hold tokens, and what people searched for
        log_config=None,
        log_level="warning",
        proxy_headers=False,  # an app must see the real peer to know if it is a trusted proxy
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    with listener:
        Server(config).run([listener])
