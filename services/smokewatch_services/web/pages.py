"""Rendering HTML. Every value is escaped, and a name that is not defined is an error."""

from datetime import datetime
from pathlib import Path
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.concurrency import run_in_threadpool

from smokewatch.store import review_queue
from smokewatch_services.web.viewers import context_of

HERE = Path(__file__).parent
AGE_UNITS = ((86_400, "d"), (3600, "h"), (60, "min"))


def is_api(request: Request) -> bool:
    return bool(request.scope["path"].startswith(("/api/", "/openapi.json")))


def web_link(url: str | None) -> str | None:
    """An address that is safe to link to. A post from the bus can carry any."""
    return url if url and url.startswith(("https://", "http://")) else None


def moment(time: datetime | None) -> str:
    return f"{time.day} {time:%b %Y, %H:%M} UTC" if time else "undated"


def age(time: datetime, now: datetime) -> str:
    seconds = (now - time).total_seconds()
    ages = (f"{int(seconds // size):,} {unit} ago" for size, unit in AGE_UNITS if seconds >= size)
    return next(ages, "just now")


templates = Environment(
    loader=FileSystemLoader([HERE / "templates", HERE / "dashboard" / "templates"]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters.update(
    web_link=web_link,
    moment=moment,
    age=age,
    number="{:,}".format,
    words=lambda name: name.replace("_", " "),
)


async def count_waiting(request: Request) -> None:
    """Gives a moderator's page its `tally` of alerts, before the page opens a transaction."""

    def count() -> None:
        with context_of(request).store.read() as db:
            request.state.tally = review_queue.tally(db)

    viewer = request.state.viewer
    if viewer and viewer.is_moderator and request.method == "GET" and not is_api(request):
        await run_in_threadpool(count)


def render(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    """The template also gets `request`, `viewer` (None if signed out), `now` and `tally`."""
    known = {name: getattr(request.state, name, None) for name in ("viewer", "tally")}
    common = known | {"request": request, "now": context_of(request).now()}
    return HTMLResponse(templates.get_template(template).render(common | values), status)
