"""What awaits a moderator: the alerts, most pressing first, and the posts worth labelling."""

import random
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, case, func, select

from smokewatch.events import AlertKind, ClassifiedPost
from smokewatch.labels import URGENT, Severity
from smokewatch.store import posts as stored_posts
from smokewatch.store.review_schema import review_claims
from smokewatch.store.reviews import ACTIVE, CLOSED, NO_ALERT, UNATTENDED, NotFound, State
from smokewatch.store.schema import alerts, posts
from smokewatch.store.sql import CHUNK, AnySelect

Origin = Literal["live", "archive"]
Pool = Literal["uncertain", "sample"]

EXCERPT_CHARS = 240
HISTORY_POSTS = 10
RECENT_POSTS = 5000  # where uncertain posts are looked for: the model has moved on from older ones

# A source that is down hides every crisis in it, so it comes straight after the urgent posts.
_RANK = case(
    (alerts.c.kind == "source_down", 2),
    (alerts.c.severity == "crisis", 0),
    (alerts.c.severity == "red", 1),
    (alerts.c.kind == "spike", 4),
    else_=3,
)
# An author can date a post as they like, so a live alert waits from when it was raised.
_SINCE = case((alerts.c.live, alerts.c.raised_at), else_=alerts.c.created_at)
_PRESSING = (alerts.c.live.desc(), _RANK, ~UNATTENDED, _SINCE.nulls_last(), alerts.c.id)


class QueuedAlert(BaseModel):
    """An alert, and where it stands with the moderators."""

    id: str
    kind: AlertKind
    severity: Severity | None
    reason: str
    source: str | None
    series: str | None
    live: bool = Field(description="False for an alert from an archive.")
    created_at: datetime | None = Field(description="When it happened, if that is known.")
    raised_at: datetime
    post_key: str | None
    excerpt: str | None = Field(description="The start of the driving passage, or of the post.")
    state: State
    state_by: str | None = Field(description="Who acknowledged, resolved or dismissed it.")
    claimed_by: str | None = Field(description="Who is working on it now.")


class Tally(BaseModel):
    """The open and acknowledged alerts."""

    total: int = 0
    live: int = 0
    archive: int = 0
    urgent_unacknowledged: int = Field(default=0, description="Among the live ones.")


@dataclass(frozen=True)
class View:
    closed: bool = False
    origin: Origin | None = None
    kind: AlertKind | None = None

    def conditions(self) -> list[ColumnElement[bool]]:
        active = alerts.c.state.in_(ACTIVE) & ~alerts.c.withdrawn
        return [
            alerts.c.state.in_(CLOSED) if self.closed else active,
            *([alerts.c.live == (self.origin == "live")] if self.origin else []),
            *([alerts.c.kind == self.kind] if self.kind else []),
        ]


def list_alerts(
    db: Connection, view: View, now: datetime, limit: int, offset: int = 0
) -> list[QueuedAlert]:
    """Open alerts: live before archived, then the gravest, then the oldest. Closed: the latest."""
    order = (alerts.c.state_at.desc(), alerts.c.id) if view.closed else _PRESSING
    # Ids first, so that only the page's own posts are read.
    query = select(alerts.c.id).where(*view.conditions())
    ids = db.scalars(query.order_by(*order).limit(limit).offset(offset)).all()
    rows = {row.id: row for row in db.execute(_described(now).where(alerts.c.id.in_(ids)))}
    return [QueuedAlert.model_validate(rows[id_]._asdict()) for id_ in ids]


def get_alert(db: Connection, alert_id: str, now: datetime) -> QueuedAlert:
    row = db.execute(_described(now).where(alerts.c.id == alert_id)).first()
    if row is None:
        raise NotFound(NO_ALERT)
    return QueuedAlert.model_validate(row._asdict())


def tally(db: Connection) -> Tally:
    urgent = alerts.c.live & alerts.c.severity.in_(URGENT) & UNATTENDED
    counts = select(func.count(), func.count().filter(alerts.c.live), func.count().filter(urgent))
    total, live, waiting = db.execute(counts.where(*View().conditions())).one()
    return Tally(total=total, live=live, archive=total - live, urgent_unacknowledged=waiting)


def next_free(db: Connection, view: View, now: datetime) -> str | None:
    """The most pressing alert that nobody has acknowledged or is working on."""
    held = select(review_claims.c.alert_id).where(review_claims.c.until > now)
    free = select(alerts.c.id).where(*view.conditions(), UNATTENDED, alerts.c.id.not_in(held))
    return db.scalars(free.order_by(*_PRESSING).limit(1)).first()


def severity_alert_of(db: Connection, post_key: str) -> str | None:
    standing = (alerts.c.kind == "severity") & ~alerts.c.withdrawn
    return db.scalars(select(alerts.c.id).where(alerts.c.post_key == post_key, standing)).first()


def recent_posts(db: Connection, post: ClassifiedPost) -> list[ClassifiedPost]:
    """The author's other posts, newest first."""
    if post.author is None:
        return []
    query = select(posts).where(posts.c.author == post.author, posts.c.key != post.key)
    query = query.order_by(posts.c.created_at.desc().nulls_last(), posts.c.seq.desc())
    return [stored_posts.from_row(row) for row in db.execute(query.limit(HISTORY_POSTS))]


def to_label(db: Connection, pool: Pool, limit: int) -> list[ClassifiedPost]:
    """Posts that no moderator has labelled: the least certain first, or drawn at random."""
    keys = _uncertain(db, limit) if pool == "uncertain" else _sample(db, limit)
    found = stored_posts.load(db, keys)
    return [found[key] for key in keys]


def _uncertain(db: Connection, limit: int) -> list[str]:
    query = select(*posts.c["key", "fingerprint", "corrected", "confidence"])
    recent = db.execute(query.order_by(posts.c.seq.desc()).limit(RECENT_POSTS)).all()
    # One copy of a message teaches as much as all of them.
    known = {row.fingerprint for row in recent if row.corrected}
    messages = {row.fingerprint: row for row in recent if row.fingerprint not in known}
    ranked = sorted(messages.values(), key=lambda row: min(row.confidence.values()))
    return [row.key for row in ranked[:limit]]


def _sample(db: Connection, limit: int) -> list[str]:
    """Draws row numbers and keeps those in use, which is uniform and reads no other row."""
    first, last = (db.scalar(select(end(posts.c.seq))) for end in (func.min, func.max))
    numbers = range(first, last + 1) if first and last else range(0)
    drawn = random.sample(numbers, min(len(numbers), CHUNK))
    query = select(posts.c.key).where(~posts.c.corrected)
    keys = db.scalars(query.where(posts.c.seq.in_(drawn))).all()
    if len(keys) < limit:  # few posts are left, or deletions have left the numbers sparse
        keys = db.scalars(query.order_by(func.random()).limit(limit)).all()
    return random.sample(keys, min(len(keys), limit))


def _described(now: datetime) -> AnySelect:
    claim = (review_claims.c.alert_id == alerts.c.id) & (review_claims.c.until > now)
    state = case((alerts.c.withdrawn, "withdrawn"), else_=alerts.c.state)
    excerpt = func.substr(func.coalesce(posts.c.passage, posts.c.text), 1, EXCERPT_CHARS)
    return select(
        *(column for column in alerts.c if column is not alerts.c.state),
        state.label("state"),
        excerpt.label("excerpt"),
        review_claims.c.moderator.label("claimed_by"),
    ).select_from(
        alerts.outerjoin(review_claims, claim).outerjoin(posts, posts.c.key == alerts.c.post_key)
    )
