"""Each channel's queue in SQL: what goes in, what is gathered into a digest, and what is next."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, exists, func, select

from smokewatch.events import digest
from smokewatch.settings.notify import NotifySettings
from smokewatch.store.notify_schema import deliveries
from smokewatch.store.sql import AnyRow, insert_new, upsert
from smokewatch_services.notify.notices import ROUTINE, Notice

WAITING = ("pending", "for_digest")
# Longer than any topic's retention, so that a replayed alert is still recognised.
MEMORY = timedelta(days=30)
# Longer than an attempt can take. A sender that dies gives up its message after this.
CLAIM = timedelta(seconds=30)


class Outbox:
    def __init__(self, name: str, settings: NotifySettings) -> None:
        self._name = name
        self._settings = settings
        self._mine = deliveries.c.channel == name

    def add(self, db: Connection, notice: Notice, now: datetime) -> None:
        row = self._row(notice, now)
        if row["topic"]:
            recent = deliveries.c.queued_at > now - timedelta(hours=self._settings.dedupe_hours)
            same = (deliveries.c.topic == row["topic"]) & (deliveries.c.state != "repeat")
            this_hour = deliveries.c.queued_at > now - timedelta(hours=1)
            capped = deliveries.c.topic.is_not(None) & deliveries.c.state.in_(["pending", "sent"])
            if self._count(db, recent & same):
                row["state"] = "repeat"
            elif self._count(db, this_hour & capped) >= self._cap:
                row["state"] = "for_digest"
        insert_new(db, deliveries, [row])

    def has_reminder_of(self, alert_id: ColumnElement[str]) -> ColumnElement[bool]:
        other = (deliveries.c.alert_id == alert_id) & (deliveries.c.id != alert_id)
        return exists().where(self._mine, other)

    def gather_digest(self, db: Connection, now: datetime) -> None:
        gathered = self._mine & (deliveries.c.state == "for_digest")
        ripe = now - timedelta(minutes=self._settings.digest_minutes)
        if self._count(db, gathered & (deliveries.c.queued_at <= ripe)):
            texts = db.scalars(select(deliveries.c.notice).where(gathered))
            alerts = [alert for text in texts if (alert := Notice.model_validate_json(text).alert)]
            id_ = digest("digest", *sorted(alert.id for alert in alerts))
            counts: Counter[str] = Counter(alert.kind for alert in alerts)
            self.add(db, Notice(id=id_, type="digest", counts=counts), now)
            db.execute(deliveries.update().where(gathered).values(state="digested"))

    def next_due(self, db: Connection, now: datetime, *, urgent: bool) -> AnyRow | None:
        pending = self._mine & (deliveries.c.state == "pending")
        if self._count(db, pending & (deliveries.c.held_until > now)):
            return None
        lane = deliveries.c.rank < ROUTINE if urgent else deliveries.c.rank == ROUTINE
        query = select(deliveries).where(pending, lane, deliveries.c.due_at <= now)
        return db.execute(query.order_by(deliveries.c.rank, deliveries.c.due_at).limit(1)).first()

    def claim(self, db: Connection, now: datetime, *, urgent: bool) -> AnyRow | None:
        if row := self.next_due(db, now, urgent=urgent):
            self.update(db, row.id, due_at=now + CLAIM, attempts=row.attempts + 1)
        return row

    def update(self, db: Connection, id_: str, **values: Any) -> None:
        db.execute(deliveries.update().where(self._mine, deliveries.c.id == id_).values(values))

    def note_sent(self, db: Connection, notice: Notice, now: datetime) -> None:
        """Record a message that went out while the store was down. Its post may be gone by now."""
        row = self._row(Notice(id=notice.id, type=notice.type), now) | {"state": "sent"}
        upsert(db, deliveries, [row], update=["state"])

    def backlog(self, db: Connection) -> tuple[int, datetime | None]:
        query = select(func.count(), func.min(deliveries.c.queued_at))
        waiting, oldest = db.execute(query.where(self._mine, deliveries.c.state == "pending")).one()
        return waiting, oldest

    @property
    def _cap(self) -> int:
        return self._settings.channels[self._name].cap_per_hour

    def _count(self, db: Connection, condition: ColumnElement[bool]) -> int:
        return db.scalar(select(func.count()).where(self._mine, condition)) or 0

    def _row(self, notice: Notice, now: datetime) -> dict[str, Any]:
        alert = notice.alert
        # Neither capped nor merged: an urgent post, and an outage, which hides them.
        routine = notice.rank == ROUTINE and alert and alert.kind != "source_down"
        return {
            "channel": self._name,
            "id": notice.id,
            "alert_id": alert and alert.id,
            "post_key": alert and alert.post_key,
            "topic": digest(alert.kind, alert.author or alert.id) if alert and routine else None,
            "rank": notice.rank,
            "state": "pending",
            "notice": notice.model_dump_json(),
            "queued_at": now,
            "due_at": now,
            "attempts": 0,
        }


def cancel(db: Connection, alert_ids: Sequence[str]) -> None:
    unsent = deliveries.c.state.in_(WAITING)
    db.execute(deliveries.delete().where(deliveries.c.alert_id.in_(alert_ids), unsent))


def tidy(db: Connection, now: datetime) -> None:
    db.execute(deliveries.delete().where(deliveries.c.queued_at < now - MEMORY))
