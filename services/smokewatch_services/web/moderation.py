"""What a moderator can do, whether from a page or through the API."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field
from sqlalchemy import Connection

from smokewatch.events import ClassifiedPost, Correction
from smokewatch.labels import Head
from smokewatch.learning.corrections import submit
from smokewatch.platforms.base import storable
from smokewatch.store import posts, review_queue, reviews
from smokewatch.store.review_queue import QueuedAlert, View
from smokewatch.store.reviews import Action, Conflict, NotFound
from smokewatch.work import Context
from smokewatch_services.web.viewers import Viewer

MAX_NOTE_CHARS = 5000
NO_POST = "There is no such post. It may have been deleted."

Note = Annotated[str, Field(max_length=MAX_NOTE_CHARS), AfterValidator(storable)]


class LogEntry(BaseModel):
    moderator: str
    at: datetime
    action: str
    note: str | None
    labels: dict[Head, str] | None


class Case(BaseModel):
    """All that a moderator needs to judge an alert."""

    alert: QueuedAlert
    post: ClassifiedPost | None
    history: list[ClassifiedPost] = Field(description="The author's other posts, newest first.")
    activity: list[LogEntry] = Field(description="Who did what, oldest first.")
    urgent_alert: str | None = Field(
        description="The id of the post's standing red or crisis alert, which may be this one."
    )


def open_case(context: Context, alert_id: str) -> Case:
    with context.store.read() as db:
        alert = review_queue.get_alert(db, alert_id, context.now())
        post = posts.load(db, [alert.post_key]).get(alert.post_key) if alert.post_key else None
        log = reviews.activity(db, alert.id, alert.post_key)
        return Case(
            alert=alert,
            post=post,
            history=review_queue.recent_posts(db, post) if post else [],
            activity=[LogEntry.model_validate(entry._asdict()) for entry in log],
            urgent_alert=review_queue.severity_alert_of(db, post.key) if post else None,
        )


def stored_post(context: Context, key: str) -> ClassifiedPost:
    with context.store.read() as db:
        post = posts.load(db, [key]).get(key)
    if post is None:
        raise NotFound(NO_POST)
    return post


def act(
    context: Context, viewer: Viewer, alert_id: str, action: Action, note: str = ""
) -> QueuedAlert:
    hold = timedelta(minutes=context.settings.web.claim_minutes)
    with context.store.write() as db:
        reviews.act(db, alert_id, action, viewer.name, context.now(), hold, note)
        return review_queue.get_alert(db, alert_id, context.now())


def take_next(context: Context, viewer: Viewer, view: View) -> QueuedAlert | None:
    while True:
        # The search is too long to keep other writers waiting, so a colleague may get in first.
        with context.store.read() as db:
            alert_id = review_queue.next_free(db, view, context.now())
        if alert_id is None:
            return None
        with suppress(Conflict, NotFound):
            return act(context, viewer, alert_id, "claim")


def correct(
    context: Context, viewer: Viewer, corrections: Sequence[Correction], *, sampled: bool = False
) -> None:
    """Hand labels to the learner under the viewer's name, and log those on stored posts."""
    with context.store.read() as db:
        signed = [
            correction.model_copy(update={"by": viewer.name, "id": _key(db, correction.id)})
            for correction in corrections
        ]
    submit(context, signed, sampled=sampled)
    with context.store.write() as db:
        for correction in signed:
            if correction.id:
                reviews.log_labels(db, correction.id, correction.labels, viewer.name, context.now())


def _key(db: Connection, id_: str | None) -> str | None:
    key = posts.find(db, id_) if id_ else None
    if id_ and key is None:
        raise NotFound(NO_POST)
    return key
