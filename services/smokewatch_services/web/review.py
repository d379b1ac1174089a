"""The pages of the review queue."""

from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Form, Request, Response
from fastapi.responses import RedirectResponse

from smokewatch.errors import UserError
from smokewatch.events import AlertKind, Correction
from smokewatch.store import review_queue, reviews
from smokewatch.store.reviews import Action
from smokewatch_services.web import moderation
from smokewatch_services.web.alerts_api import ChosenView, Offset
from smokewatch_services.web.failures import status_of
from smokewatch_services.web.label_form import Chosen, read_labels
from smokewatch_services.web.moderation import Note
from smokewatch_services.web.pages import render
from smokewatch_services.web.viewers import AppContext, Moderator, context_of, require_moderator

PAGE_SIZE = 50
KINDS: dict[AlertKind, str] = {
    "severity": "Urgent post",
    "escalation": "Escalation",
    "relapse": "Relapse",
    "spike": "Spike",
    "source_down": "Source down",
}

Done = Literal["resolve", "dismiss", "label", "nothing_free"]

router = APIRouter(
    prefix="/review", include_in_schema=False, dependencies=[Depends(require_moderator)]
)


@router.get("")
def queue(
    request: Request,
    context: AppContext,
    view: ChosenView,
    offset: Offset = 0,
    done: Done | None = None,
    last: str | None = None,
) -> Response:
    with context.store.read() as db:
        alerts = review_queue.list_alerts(db, view, context.now(), PAGE_SIZE + 1, offset)
    return _page(
        request,
        "queue",
        alerts=alerts[:PAGE_SIZE],
        view=view,
        earlier=max(offset - PAGE_SIZE, 0) if offset else None,
        later=offset + PAGE_SIZE if len(alerts) > PAGE_SIZE else None,
        done=done,
        last=last,
    )


@router.post("/next")
def take_next(
    request: Request, context: AppContext, viewer: Moderator, view: ChosenView
) -> Response:
    alert = moderation.take_next(context, viewer, view)
    return _go(request, f"/{alert.id}") if alert else _go(request, "", done="nothing_free")


@router.get("/{alert_id}")
def alert_page(request: Request, alert_id: str, done: Done | None = None) -> Response:
    return _alert_page(request, alert_id, done=done)


@router.post("/{alert_id}")
def act(
    request: Request,
    context: AppContext,
    viewer: Moderator,
    alert_id: str,
    action: Annotated[Action, Form()],
    note: Annotated[Note, Form()] = "",
) -> Response:
    try:
        moderation.act(context, viewer, alert_id, action, note)
    except UserError as error:
        return _alert_page(request, alert_id, error=error, draft=note)
    if action in ("resolve", "dismiss"):
        # Not straight to the next alert: one key too many would close that one unread.
        return _go(request, "", done=action, last=alert_id)
    return _go(request, "" if action == "release" else f"/{alert_id}")


@router.post("/{alert_id}/labels")
def correct(
    request: Request,
    context: AppContext,
    viewer: Moderator,
    alert_id: str,
    chosen: Chosen,
    note: Annotated[Note, Form()] = "",
) -> Response:
    try:
        with context.store.read() as db:
            alert = review_queue.get_alert(db, alert_id, context.now())
            reviews.check_claim(db, alert_id, viewer.name, context.now())
        if alert.post_key is None:
            raise UserError("This alert has no post to label.")
        # A moderator who came for the severity has not vouched for the other labels.
        post = moderation.stored_post(context, alert.post_key)
        labels = read_labels(chosen, post, confirm_rest=False)
        moderation.correct(context, viewer, [Correction(id=alert.post_key, labels=labels)])
    except UserError as error:
        return _alert_page(request, alert_id, error=error, draft=note)
    if note:
        moderation.act(context, viewer, alert_id, "note", note)
    # A change between red and crisis replaces the alert with another.
    with context.store.read() as db:
        successor = review_queue.severity_alert_of(db, alert.post_key)
    shown = successor if successor and alert.kind == "severity" else alert_id
    return _go(request, f"/{shown}", done="label")


def _alert_page(
    request: Request,
    alert_id: str,
    done: Done | None = None,
    error: UserError | None = None,
    draft: str = "",
) -> Response:
    context = context_of(request)
    return _page(
        request,
        "alert",
        status=status_of(error) if error else 200,
        case=moderation.open_case(context, alert_id),
        guidance=context.settings.web.guidance,
        note_limit=moderation.MAX_NOTE_CHARS,
        done=done,
        error=error,
        draft=draft,
    )


def _page(request: Request, name: str, status: int = 200, **values: object) -> Response:
    def link(path: str = "", **changes: object) -> str:
        return _address(request, path, changes)

    return render(request, f"review/{name}.html", status, kinds=KINDS, link=link, **values)


def _go(request: Request, path: str, **changes: object) -> Response:
    return RedirectResponse(_address(request, path, changes), 303)


def _address(request: Request, path: str, changes: dict[str, object]) -> str:
    """An address in the queue that keeps the moderator's filters."""
    filters = {name: request.query_params.get(name) for name in ("state", "origin", "kind")}
    query = urlencode({name: value for name, value in (filters | changes).items() if value})
    return f"/review{path}?{query}" if query else f"/review{path}"
