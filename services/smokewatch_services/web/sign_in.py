"""Trading a token for a browser session, and ending that."""

import re
from datetime import timedelta
from typing import Annotated
from urllib.parse import quote, urlencode, urlsplit

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel

from smokewatch.store import access
from smokewatch.store.access import Role
from smokewatch_services.web.identity import cookie_name
from smokewatch_services.web.pages import render
from smokewatch_services.web.viewers import AnyViewer, AppContext, context_of

PATH = "/sign-in"
# A browser reads //host and /\host as another site, and drops tabs and line breaks first.
LOCAL_PATH = re.compile(r"/(?![/\\])[!-~]*")

router = APIRouter()


class Me(BaseModel):
    name: str
    role: Role


def ask(request: Request) -> Response:
    """The form stands in for the page that was wanted, and leads back to it."""
    wanted = _address(request) if request.method == "GET" else "/"
    return render(request, "sign_in.html", 401, to=wanted, refused=False)


def follow_link(request: Request) -> Response:
    """Even a wrong token is redirected, so that none stays in the address bar."""
    to = _address(request)
    return _start(request, request.query_params["token"], to) or _redirect(to)


@router.get(PATH, include_in_schema=False)
def form(request: Request, to: str = "/") -> Response:
    return render(request, "sign_in.html", to=to, refused=False)


@router.post(PATH, include_in_schema=False)
def sign_in(
    request: Request, token: Annotated[str, Form()] = "", to: Annotated[str, Form()] = "/"
) -> Response:
    token = token.rpartition("token=")[2].strip()  # people paste the whole link
    return _start(request, token, to) or render(request, "sign_in.html", 401, to=to, refused=True)


@router.post("/sign-out", include_in_schema=False)
def sign_out(request: Request, context: AppContext) -> Response:
    with context.store.write() as db:
        access.end_session(db, request.cookies.get(cookie_name(request), ""))
    response = _redirect(PATH)
    response.delete_cookie(cookie_name(request))
    return response


@router.get("/api/me", tags=["Access"], summary="Who am I?")
def me(viewer: AnyViewer) -> Me:
    """The name and role that your token gives."""
    return Me(name=viewer.name, role=viewer.role)


def _start(request: Request, token: str, to: str) -> Response | None:
    context = context_of(request)
    # Checked first, so that strangers cannot keep the one writer busy.
    with context.store.read() as db:
        if access.token_holder(db, token) is None:
            return None
    life = timedelta(hours=context.settings.web.session_hours)
    with context.store.write() as db:
        session = access.start_session(db, token, context.now(), life)
    public = urlsplit(context.settings.web.public_url)
    response = _redirect(to)
    response.set_cookie(
        cookie_name(request),
        session,
        max_age=int(life.total_seconds()),
        httponly=True,
        samesite="lax",  # a link in a chat message must arrive signed in
        secure=public.scheme == "https" and public.hostname == request.url.hostname,
    )
    return response


def _address(request: Request) -> str:
    query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
    return quote(request.scope["path"]) + (f"?{query}" if query else "")


def _redirect(to: str) -> Response:
    return RedirectResponse(to if LOCAL_PATH.fullmatch(to) else "/", 303)
