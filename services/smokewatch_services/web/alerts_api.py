"""The review queue as JSON."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, ConfigDict, Field

from smokewatch.events import AlertKind
from smokewatch.store import review_queue
from smokewatch.store.review_queue import Origin, QueuedAlert, Tally, View
from smokewatch.store.reviews import Action
from smokewatch_services.web import moderation
from smokewatch_services.web.moderation import Case, Note
from smokewatch_services.web.viewers import AppContext, Moderator, require_moderator

MAX_OFFSET = 10_000_000

router = APIRouter(
    prefix="/api/alerts", tags=["Review (moderators)"], dependencies=[Depends(require_moderator)]
)


class AlertList(BaseModel):
    alerts: list[QueuedAlert]
    open: Tally


class Decision(BaseModel):
    model_config = ConfigDict(extra="forbid")

    action: Action
    note: Note = Field(default="", description="Logged with the action; erased with the post.")


async def chosen_view(
    state: Literal["open", "closed"] = "open",
    origin: Origin | None = None,
    kind: AlertKind | None = None,
) -> View:
    return View(state == "closed", origin, kind)


ChosenView = Annotated[View, Depends(chosen_view)]
Offset = Annotated[int, Query(ge=0, le=MAX_OFFSET)]


@router.get("")
def list_alerts(
    context: AppContext,
    view: ChosenView,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
    offset: Offset = 0,
) -> AlertList:
    """Open alerts come live before archived, then gravest, then oldest; closed, latest first."""
    with context.store.read() as db:
        alerts = review_queue.list_alerts(db, view, context.now(), limit, offset)
        return AlertList(alerts=alerts, open=review_queue.tally(db))


@router.post("/next")
def take_next_alert(context: AppContext, viewer: Moderator, view: ChosenView) -> QueuedAlert | None:
    """Claims the most pressing alert that nobody has claimed or acknowledged. Null if none."""
    return moderation.take_next(context, viewer, view)


@router.get("/{alert_id}")
def get_alert(context: AppContext, alert_id: str) -> Case:
    """The alert, its post, the author's recent posts, and who did what."""
    return moderation.open_case(context, alert_id)


@router.post("/{alert_id}")
def act_on_alert(
    context: AppContext, viewer: Moderator, alert_id: str, decision: Decision
) -> QueuedAlert:
    """Answers 409 if another moderator holds the alert or has closed it. A note always goes in."""
    return moderation.act(context, viewer, alert_id, decision.action, decision.note)
