"""Listens, says where, and serves until the process stops."""

import socket
import sys
import threading

import uvicorn

from smokewatch.errors import UserError
from smokewatch.settings.web import local_url
from smokewatch.store import access
from smokewatch.work import Context
from smokewatch_services.web.app import create_app

DRAIN_SECONDS = 5


class Server:
    def __init__(self, context: Context) -> None:
        """Takes the port at once, so that a clash is reported before any other work is done."""
        self._context = context
        host, port = context.settings.web.host, context.settings.web.port
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family, backlog=1024)
        except OSError as error:
            raise UserError(
                f"Cannot listen on {host}, port {port}: {error.strerror}. "
                "Choose another with --host or --port."
            ) from error
        # Connections inherit this. Without it, a reply in two parts waits 40 ms for an ACK.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = local_url(host, self._socket.getsockname()[1])
        if (web := context.settings.web).public_url == local_url(host, 0):  # for links in alerts
            web = web.model_copy(update={"public_url": self.url})
            context.settings = context.settings.model_copy(update={"web": web})

    def run(self) -> None:
        config = uvicorn.Config(
            create_app(self._context),
            access_log=False,  # addresses hold tokens, and what people searched for
            log_config=None,
            log_level="warning",
            proxy_headers=False,  # the gate must see the real peer to know if it is the proxy
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=DRAIN_SECONDS,
        )
        server = uvicorn.Server(config)

        def stop_in_time() -> None:
            self._context.stopping.wait()
            server.should_exit = True

        threading.Thread(target=stop_in_time, daemon=True).start()
        with self._socket:
            print(self._context.outlast("web", self._invitation), file=sys.stderr, flush=True)
            server.run([self._socket])

    def _invitation(self) -> str:
        context = self._context
        advice = f"Serving on {self.url}. `smokewatch tokens add NAME` makes a token to sign in."
        if context.settings.clustered:  # what a worker prints is a log, which many can read
            return advice
        with context.store.write() as db:
            access.revoke_token(db, access.OPERATOR)
            if not context.settings.web.print_token:
                return advice
            token = access.add_token(db, access.OPERATOR, "moderator", context.now())
        return (
            "Open this link to sign in as a moderator. It works until the next start.\n"
            f"    {self.url}/?token={token}"
        )
