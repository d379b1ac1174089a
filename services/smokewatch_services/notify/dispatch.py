"""Decides which channels hear of an alert, and when they hear of it again."""

import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from smokewatch.errors import Unavailable
from smokewatch.events import Alert, Message
from smokewatch.labels import URGENT
from smokewatch.store import alerts as stored_alerts
from smokewatch.store.deletions import Arrival, barred
from smokewatch.store.reviews import UNATTENDED
from smokewatch.store.schema import alerts, facts
from smokewatch.store.sql import chunks, upsert
from smokewatch.work import Context
from smokewatch_services.notify import outboxes
from smokewatch_services.notify.courier import Courier
from smokewatch_services.notify.notices import notice_of, wants

PATIENCE_SECONDS = 1  # how long a crisis waits for a store that does not answer
# Time for a replica that sent a message without the store to say so, and for clocks to differ.
SWEEP_DELAY = timedelta(seconds=15)
REMINDER_WINDOW = timedelta(days=1)


class Dispatcher:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.couriers = [Courier(context, name) for name in context.settings.notify.channels]
        self._writer = ThreadPoolExecutor(1)

    def stage(self, arriving: Sequence[Alert]) -> list[Message]:
        """Never waits out an outage, since a crisis may be next. `sweep` finds what is dropped."""
        latest = {alert.id: alert for alert in arriving if alert.live or alert.withdrawn}
        if not (latest and self.couriers):
            return []
        saving = self._writer.submit(self._save, list(latest.values()))
        try:
            saving.result(PATIENCE_SECONDS)
        except Unavailable, TimeoutError:
            saving.cancel()
            for alert in latest.values():
                self._bypass_store(alert)
        for courier in self.couriers:
            courier.wake()
        return []

    def sweep(self) -> None:
        """Queue the stored alerts that the stage did not, then the reminders and the digests."""
        with self._context.store.write() as db:
            now = self._context.now()
            until = now - SWEEP_DELAY
            mark = db.scalar(select(facts.c.value).where(facts.c.name == "notified_until"))
            since = datetime.fromisoformat(mark) if mark else until
            upsert(db, facts, [{"name": "notified_until", "value": max(since, until).isoformat()}])
            missed = alerts.c.live, alerts.c.raised_at > since, alerts.c.raised_at <= until
            self._queue(db, stored_alerts.load(db, *missed) if self.couriers else [], now)
            for courier in self.couriers:
                self._remind(db, courier, now)
                courier.outbox.gather_digest(db, now)

    def tidy(self) -> None:
        with self._context.store.write() as db:
            outboxes.tidy(db, self._context.now())

    def _save(self, arriving: list[Alert]) -> None:
        with self._context.store.write() as db:
            for ids in chunks(alert.id for alert in arriving if alert.withdrawn):
                outboxes.cancel(db, ids)
            # The classifier does not know that a replayed post was deleted or forgotten.
            arrivals = [
                Arrival(alert.post_key, sys.maxsize, alert.author, alert.created_at)
                for alert in arriving
                if alert.post_key
            ]
            gone = {key for key, _ in barred(db, arrivals)}
            due = [
                alert for alert in arriving if not alert.withdrawn and alert.post_key not in gone
            ]
            self._queue(db, due, self._context.now())

    def _queue(self, db: Connection, due: list[Alert], now: datetime) -> None:
        for alert in due:
            for courier in self._first_to_hear(alert):
                courier.outbox.add(db, notice_of(alert, courier.channel), now)

    def _bypass_store(self, alert: Alert) -> None:
        if alert.withdrawn:
            for courier in self.couriers:
                courier.take_back(alert.id)
        elif alert.severity in URGENT or alert.kind == "source_down":
            for courier in self._first_to_hear(alert):
                courier.hand_over(notice_of(alert, courier.channel))

    def _first_to_hear(self, alert: Alert) -> list[Courier]:
        return [c for c in self.couriers if not c.channel.backup and wants(c.channel, alert)]

    def _remind(self, db: Connection, courier: Courier, now: datetime) -> None:
        wait = timedelta(minutes=self._context.settings.notify.remind_minutes)
        due = now - wait * (2 if courier.channel.backup else 1)
        for alert in stored_alerts.load(
            db,
            alerts.c.live,
            alerts.c.severity.in_(URGENT),
            alerts.c.raised_at.between(now - REMINDER_WINDOW, due),
            UNATTENDED,
            ~courier.outbox.has_reminder_of(alerts.c.id),
        ):
            if wants(courier.channel, alert):
                courier.outbox.add(db, notice_of(alert, courier.channel, reminder=True), now)
