"""Serves /metrics, /healthz and /readyz."""

import errno
import logging
import os
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from socketserver import ThreadingTCPServer

from prometheus_client import MetricsHandler

from smokewatch import pulse
from smokewatch.errors import Unavailable, UserError
from smokewatch.work import Context

log = logging.getLogger(__name__)

WORKER_PORTS = range(9464, 9528)  # several workers may share a host

type Check = Callable[[], None]


@contextmanager
def served(
    context: Context, checks: Sequence[Check], default_ports: Sequence[int] = ()
) -> Iterator[None]:
    """Serve on monitoring.port, else on the first free default port, else not at all.

    `checks` decide /readyz, and are read afresh for each request.
    """
    settings = context.settings.monitoring
    ports = [settings.port] if settings.port else default_ports
    if not ports:
        yield
        return
    with _bind(settings.host, ports, _handler(context, checks)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        log.info("Metrics and health are on port %d.", server.server_address[1])
        try:
            yield
        finally:
            server.shutdown()


def _handler(context: Context, checks: Sequence[Check]) -> type[MetricsHandler]:
    def liveness() -> list[str]:
        stuck = pulse.stuck(context.settings.monitoring.stuck_seconds)
        return [f"{name} is stuck." for name in stuck]

    def readiness() -> list[str]:
        faults = ["Stopping."] if context.stopping.is_set() else []
        for check in list(checks):
            try:
                check()
            except (Unavailable, UserError) as fault:
                # The rest names hosts and users, and this page asks for no password.
                faults.append(str(fault).partition(":")[0])
        return faults

    probes = {"/healthz": liveness, "/readyz": readiness}

    class Handler(MetricsHandler):
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            with suppress(ConnectionError):  # a prober that did not wait
                if path == "/metrics":
                    super().do_GET()
                elif path in probes:
                    self._answer(probes[path]())
                else:
                    self.send_error(404)

        def _answer(self, faults: list[str]) -> None:
            self.send_response(503 if faults else 200)
            self.send_header("Content-Type", "text/plain; charset=utf-8")
            self.end_headers()
            self.wfile.write("".join(f"{line}\n" for line in faults or ["ok"]).encode())

    return Handler


def _bind(host: str, ports: Sequence[int], handler: type[MetricsHandler]) -> ThreadingTCPServer:
    class Server(ThreadingTCPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        allow_reuse_address = os.name != "nt"  # on Windows it would share a port in use
        daemon_threads = True

    for port in ports:
        try:
            return Server((host, port), handler)
        except OSError as error:
            reason = error.strerror
            if error.errno != errno.EADDRINUSE:
                break
    raise UserError(
        f"Cannot serve metrics on {host}:{port}: {reason}. Set monitoring.host or monitoring.port."
    )
