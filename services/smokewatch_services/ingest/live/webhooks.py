"""Listens for Discourse's webhooks, on a port that serves nothing else."""

import asyncio
import hmac
import logging
import time
from collections.abc import Callable

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send

from smokewatch import metrics, serving
from smokewatch.errors import Unavailable, UserError
from smokewatch.work import Context

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 4 * 2**20  # Discourse's longest post, raw and as HTML, is under half of this
BODY_SECONDS = 20
WARN_SECONDS = 60

TOO_LARGE = 413, f"The body is larger than {MAX_BODY_BYTES // 2**20} MB."


class Listener:
    """Takes a POST to any path, since an answer of 404 can make Discourse switch the hook off."""

    def __init__(self, context: Context, take: Callable[[bytes, str | None], str | None]) -> None:
        self._context, self._take = context, take
        self._settings = context.settings.sources.discourse
        self._warn_at = 0.0

    def bind(self) -> None:
        remedy = "Change sources.discourse.host or sources.discourse.port."
        self._socket = serving.listen(self._settings.host, self._settings.port, remedy)

    def serve(self) -> None:
        log.info("discourse: taking webhooks on %s:%d.", self._settings.host, self._settings.port)
        serving.serve(self, self._socket, self._context.stopping)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            status, message = await self._answer(Request(scope, receive))
        except TimeoutError, ClientDisconnect:
            status, message = 408, "The body did not arrive."
        except (Unavailable, UserError) as fault:
            log.error("discourse: a webhook's post is not safe. %s", fault)
            status, message = 503, "The post could not be stored. Send it again."
        except Exception as error:
            # uvicorn would log the message, which may quote the post.
            log.error("discourse: a webhook could not be handled (%s).", type(error).__name__)
            status, message = 500, "The post could not be handled."
        headers = {} if status == 200 else {"Connection": "close"}
        await PlainTextResponse(message, status, headers)(scope, receive, send)

    async def _answer(self, request: Request) -> tuple[int, str]:
        if request.method != "POST":
            return 405, "This address takes webhooks from Discourse, by POST."
        if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return TOO_LARGE
        body = bytearray()
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    return TOO_LARGE
        if not self._is_signed(bytes(body), request.headers.get("x-discourse-event-signature", "")):
            self._note_bad_signature()
            return 403, "The signature is missing, or was made with another secret."
        event = request.headers.get("x-discourse-event")
        if reason := await run_in_threadpool(self._take, bytes(body), event):
            return 400, f"Not read: {reason}. The webhook's content type must be application/json."
        return 200, "OK"

    def _is_signed(self, body: bytes, signature: str) -> bool:
        assert self._settings.webhook_secret
        key = self._settings.webhook_secret.get_secret_value().encode()
        expected = f"sha256={hmac.digest(key, body, 'sha256').hex()}"
        return hmac.compare_digest(expected.encode(), signature.encode())

    def _note_bad_signature(self) -> None:
        """No alert, since anybody who can reach the port could then page the operator."""
        metrics.SKIPPED.labels("discourse", "bad signature").inc()
        if time.monotonic() >= self._warn_at:
            self._warn_at = time.monotonic() + WARN_SECONDS
            log.warning(
                "discourse: refused a webhook that is not signed with "
                "sources.discourse.webhook_secret."
            )
