"""What every request passes before it reaches a route, so that no route can forget a check."""

import hmac
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import HTTPException, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from smokewatch.work import Context
from smokewatch_services.web import sign_in
from smokewatch_services.web.failures import explain
from smokewatch_services.web.identity import Identities
from smokewatch_services.web.pages import is_api

MAX_API_BYTES = 10_000_000
MAX_FORM_BYTES = 200_000
READING = ("GET", "HEAD")

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Gate:
    def __init__(self, app: ASGIApp, context: Context) -> None:
        self._app = app
        self._settings = context.settings.web
        self._identities = Identities(context)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, static = Request(scope), scope["path"].startswith("/static/")
        started = False

        async def send_guarded(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                cache = {"Cache-Control": "no-cache" if static else "no-store"}
                MutableHeaders(scope=message).update(HEADERS | cache)
            await send(message)

        try:
            limit = MAX_API_BYTES if is_api(request) else MAX_FORM_BYTES
            self._check(request, limit)
            answer = None if static else await run_in_threadpool(self._turn_away, request)
            app = answer or RequestBodyLimitMiddleware(self._app, limit)
            await app(scope, receive, send_guarded)
        except Exception as error:
            # Never raised further: the server would log the message, which may quote a post.
            failure = await explain(request, error)
            if not started:  # otherwise the connection is cut, and a download visibly fails
                await failure(scope, receive, send_guarded)

    def _check(self, request: Request, limit: int) -> None:
        if not self._knows_host(request.headers.get("host", "")):
            raise HTTPException(
                400, "This server does not go by that name. If it should, set web.public_url."
            )
        if int(request.headers.get("content-length", 0)) > limit:
            raise HTTPException(413, f"The request is larger than the limit of {limit:,} bytes.")
        if "\0" in request.scope["path"] or b"%00" in request.scope["query_string"]:
            raise HTTPException(400, "The address holds a NUL character.")
        # Cookies cannot tell one local port from another, but this header can.
        foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if foreign and request.method not in READING:
            raise HTTPException(403, "Another site sent this request.")

    def _knows_host(self, header: str) -> bool:
        """A site that points its own name at 127.0.0.1 must not become our origin."""
        try:
            url = urlsplit(f"//{header}")
            name, _ = url.hostname or "", url.port
        except ValueError:
            return False
        ours = ("localhost", urlsplit(self._settings.public_url).hostname)
        private = self._settings.host == "localhost" or _is_loopback(self._settings.host)
        return not private or name in ours or _is_loopback(name)

    def _turn_away(self, request: Request) -> Response | None:
        """The answer for a request that goes no further."""
        if request.method == "GET" and "token" in request.query_params and not is_api(request):
            return sign_in.follow_link(request)
        request.state.viewer = self._identities.of(request)
        if request.state.viewer or request.scope["path"] == sign_in.PATH:
            return None
        if is_api(request):
            advice = "Send a valid token in the header `Authorization: Bearer TOKEN`."
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})
        return sign_in.ask(request)


async def check_csrf(request: Request) -> None:
    """A browser sends cookies, and a proxy its header, whichever site made the request."""
    viewer = request.state.viewer
    if request.method in READING or request.scope["path"] == sign_in.PATH or viewer.csrf is None:
        return
    given = request.headers.get("x-csrf-token") or (await request.form()).get("csrf")
    if not hmac.compare_digest(str(given).encode(errors="replace"), viewer.csrf.encode()):
        raise HTTPException(403, "This form is out of date. Reload the page and try again.")


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return False
