"""Raising and withdrawing alerts. Each change is announced once, through the outbox."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, func, select

from smokewatch.alerting import PASSAGE_CHARS, withdrawal
from smokewatch.events import Alert, Topic
from smokewatch.store.notify_schema import deliveries
from smokewatch.store.outbox import announce
from smokewatch.store.review_schema import review_claims
from smokewatch.store.schema import alerts, posts
from smokewatch.store.sql import chunks, upsert

UNREVIEWED = {"state": "open", "state_by": None, "state_at": None}
COLUMNS = set(alerts.c.keys()) - UNREVIEWED.keys()


def standing(db: Connection, ids: Iterable[str]) -> set[str]:
    """Those of the alerts that are stored and not withdrawn."""
    query = select(alerts.c.id).where(~alerts.c.withdrawn)
    return {id_ for some in chunks(ids) for id_ in db.scalars(query.where(alerts.c.id.in_(some)))}


def load(db: Connection, *conditions: ColumnElement[bool]) -> list[Alert]:
    """The standing alerts that meet the conditions, oldest first."""
    passage = func.coalesce(posts.c.passage, func.substr(posts.c.text, 1, PASSAGE_CHARS))
    query = (
        select(alerts, posts.c.matched_terms, passage.label("passage"))
        .outerjoin_from(alerts, posts, alerts.c.post_key == posts.c.key)
        .where(~alerts.c.withdrawn, *conditions)
        .order_by(alerts.c.raised_at)
    )
    return [
        Alert.model_validate({name: value for name, value in row.items() if value is not None})
        for row in db.execute(query).mappings()
    ]


def raise_alerts(
    db: Connection, raised: Sequence[Alert], now: datetime, *, published: bool = False
) -> None:
    """Store the alerts. One that already stands is brought up to date and not announced again."""
    known = standing(db, (alert.id for alert in raised))
    new = [alert for alert in raised if alert.id not in known]
    rows = [alert.model_dump(include=COLUMNS) | {"raised_at": now} for alert in raised]
    reopen(db, [alert.id for alert in new if alert.kind == "severity"], now)
    upsert(db, alerts, rows, update=COLUMNS - {"raised_at"})
    if not published:
        announce(db, Topic.ALERTS, new)


def reopen(db: Connection, ids: Iterable[str], now: datetime) -> None:
    """Make stored alerts new again: back in the queue, and due to be sent. Their notes stay."""
    for some in chunks(ids):
        if stored := db.scalars(select(alerts.c.id).where(alerts.c.id.in_(some))).all():
            update = alerts.update().where(alerts.c.id.in_(stored))
            db.execute(update.values(raised_at=now, **UNREVIEWED))
            for table in (review_claims, deliveries):
                db.execute(table.delete().where(table.c.alert_id.in_(stored)))


def withdraw(db: Connection, which: ColumnElement[bool], *, keep: Iterable[str] = ()) -> None:
    """Withdraw the standing alerts that meet a condition, except those with the given ids."""
    kept = set(keep)
    found = db.execute(select(alerts.c.id, alerts.c.kind).where(which, ~alerts.c.withdrawn)).all()
    notices = [withdrawal(id_, kind) for id_, kind in found if id_ not in kept]
    for ids in chunks(notice.id for notice in notices):
        db.execute(alerts.update().where(alerts.c.id.in_(ids)).values(withdrawn=True))
    announce(db, Topic.ALERTS, notices)
