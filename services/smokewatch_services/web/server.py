"""Listens, says where, and serves until the process stops."""

import sys

from smokewatch import serving
from smokewatch.settings.web import local_url
from smokewatch.store import access
from smokewatch.work import Context
from smokewatch_services.web.app import create_app


class Server:
    def __init__(self, context: Context) -> None:
        self._context = context
        host, port = context.settings.web.host, context.settings.web.port
        remedy = "Change --host or --port, or web.host or web.port."
        self._socket = serving.listen(host, port, remedy)
        self.url = local_url(host, self._socket.getsockname()[1])
        if (web := context.settings.web).public_url == local_url(host, 0):  # for links in alerts
            web = web.model_copy(update={"public_url": self.url})
            context.settings = context.settings.model_copy(update={"web": web})

    def run(self) -> None:
        app = create_app(self._context)
        print(self._context.outlast("web", self._invitation), file=sys.stderr, flush=True)
        serving.serve(app, self._socket, self._context.stopping)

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
