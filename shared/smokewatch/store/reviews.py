"""What moderators do with alerts. Every change is logged with who made it."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy import Connection, select

from smokewatch.errors import UserError
from smokewatch.labels import Head
from smokewatch.store.alerts import UNREVIEWED
from smokewatch.store.review_schema import review_claims, review_log
from smokewatch.store.schema import alerts, posts
from smokewatch.store.sql import AnyRow, upsert

Action = Literal[
    "claim", "take_over", "release", "acknowledge", "resolve", "dismiss", "reopen", "note"
]
State = Literal["open", "acknowledged", "resolved", "dismissed", "withdrawn"]

ACTIVE = ("open", "acknowledged")
CLOSED = ("resolved", "dismissed")
OUTCOMES: dict[Action, State] = {
    "acknowledge": "acknowledged",
    "resolve": "resolved",
    "dismiss": "dismissed",
}

# For a query over `alerts`: nobody has acknowledged, resolved or dismissed this one.
UNATTENDED = alerts.c.state == "open"


class NotFound(UserError):
    """The alert or the post is not stored."""


class Conflict(UserError):
    """Another moderator came first."""


NO_ALERT = (
    "There is no such alert. Its post may have been deleted; if the alert is new, "
    "it may not be stored yet, so try again in a moment."
)


def act(
    db: Connection,
    alert_id: str,
    action: Action,
    moderator: str,
    now: datetime,
    hold: timedelta,
    note: str | None = None,
) -> None:
    """Carry out an action. Writers take turns, so of two moderators exactly one gets an alert."""
    alert = db.execute(select(alerts).where(alerts.c.id == alert_id)).first()
    if alert is None:
        raise NotFound(NO_ALERT)
    if action == "note" and not note:
        raise UserError("The note is empty.")
    row = {"alert_id": alert_id, "post_key": alert.post_key, "moderator": moderator}
    # Claims come and go as pages are opened, so they would drown the log.
    logged = action not in ("claim", "release")
    if action != "note":
        if action != "take_over":
            check_claim(db, alert_id, moderator, now)
        logged &= _change_state(db, alert, action, moderator, now)
        if action in ("claim", "take_over", "acknowledge"):
            upsert(db, review_claims, [row | {"until": now + hold}])
        else:
            db.execute(review_claims.delete().where(review_claims.c.alert_id == alert_id))
    if logged or note:
        entry = {"at": now, "action": action if logged else "note", "note": note or None}
        db.execute(review_log.insert().values(row | entry))


def check_claim(db: Connection, alert_id: str, moderator: str, now: datetime) -> None:
    claims = review_claims.c
    holder = db.scalar(
        select(claims.moderator).where(claims.alert_id == alert_id, claims.until > now)
    )
    if holder not in (None, moderator):
        raise Conflict(f"{holder} is working on this alert.")


def log_labels(
    db: Connection, post_key: str, labels: Mapping[Head, str], moderator: str, now: datetime
) -> None:
    # An entry for a post that has just been deleted would never be purged.
    if db.scalar(select(posts.c.seq).where(posts.c.key == post_key)) is not None:
        entry = {"post_key": post_key, "moderator": moderator, "at": now, "labels": dict(labels)}
        db.execute(review_log.insert().values(action="label", **entry))


def activity(db: Connection, alert_id: str, post_key: str | None) -> list[AnyRow]:
    """Oldest first. A post's alerts share one log, so notes outlive a change of severity."""
    about = review_log.c.post_key == post_key if post_key else review_log.c.alert_id == alert_id
    return list(db.execute(select(review_log).where(about).order_by(review_log.c.seq)))


def _change_state(
    db: Connection, alert: AnyRow, action: Action, moderator: str, now: datetime
) -> bool:
    """Says whether the action is news: a repeat, as from a double click, is not."""
    update = alerts.update().where(alerts.c.id == alert.id)
    if action == "reopen":
        return db.execute(update.where(~UNATTENDED).values(UNREVIEWED)).rowcount > 0
    state = OUTCOMES.get(action)
    if (alert.state, alert.state_by) == (state, moderator):
        return False
    if alert.state in CLOSED and action != "release":
        raise Conflict(f"{alert.state_by} has already {alert.state} this alert.")
    if state:
        db.execute(update.values(state=state, state_by=moderator, state_at=now))
    return True
