"""Turns a failure into an answer: JSON under /api, a page elsewhere."""

import logging
from http import HTTPStatus

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from smokewatch.errors import Unavailable, UserError, where
from smokewatch.store.reviews import Conflict, NotFound
from smokewatch_services.web.pages import is_api, render

log = logging.getLogger(__name__)

SHOWN_FAULTS = 5


class Problem(BaseModel):
    """The answer to a request that failed."""

    detail: str


def status_of(error: UserError) -> int:
    return 404 if isinstance(error, NotFound) else 409 if isinstance(error, Conflict) else 400


async def explain(request: Request, error: Exception) -> Response:
    headers: dict[str, str] = {}
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, dict(error.headers or {})
    elif isinstance(error, RequestValidationError):
        status, message = 422, _faults(error)
    elif isinstance(error, UserError):
        status, message = status_of(error), str(error)
    elif isinstance(error, Unavailable):
        # Its message names servers, and this answer can go to somebody who has not signed in.
        log.warning("A request failed. %s", error)
        status, headers = 503, {"Retry-After": "5"}
        message = "The database or the message bus is unavailable. Try again in a moment."
    else:
        log.error("A request failed: %s", where(error))
        status, message = 500, "Something went wrong. The server's log says where."

    message = message.encode(errors="replace").decode()  # JSON can spell half of a character
    if is_api(request):
        return JSONResponse({"detail": message}, status, headers)
    page = render(request, "error.html", status, problem=HTTPStatus(status), message=message)
    page.headers.update(headers)
    return page


def _faults(error: RequestValidationError) -> str:
    """Says where and what, but never the value, which may be a post."""
    if isinstance(error.body, bytes):
        return "Send the body as JSON, with the header `Content-Type: application/json`."
    faults = error.errors()[:SHOWN_FAULTS]
    return "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in faults)
