"""Delivers one channel's messages.

It has three lanes, a thread each: urgent, routine, and one that needs no SQL. So a slow routine
message, a dead channel and a dead database each delay nothing else.
"""

import logging
import threading
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial

from smokewatch import metrics
from smokewatch.work import Context
from smokewatch_services.notify.notices import Notice, word
from smokewatch_services.notify.outboxes import Outbox
from smokewatch_services.notify.transports import NotSent, open_transport

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
LONGEST_PAUSE = 30


class Courier:
    def __init__(self, context: Context, name: str) -> None:
        self.name = name
        self.channel = context.settings.notify.channels[name]
        self.outbox = Outbox(name, context.settings.notify)
        self._context = context
        self._send = open_transport(name, self.channel)
        self._held_until = context.now()
        self._in_hand: dict[str, Notice] = {}  # to send without the store
        self._unrecorded: dict[str, Notice] = {}  # sent without it
        self._sending_in_hand = threading.Lock()
        self._wakes: list[threading.Event] = []
        self.lanes: list[Callable[[], None]] = [
            partial(self._run_lane, partial(self.send_next, urgent=True)),
            partial(self._run_lane, partial(self.send_next, urgent=False)),
            partial(self._run_lane, self.send_in_hand),
        ]

    def wake(self) -> None:
        for event in self._wakes:
            event.set()

    def hand_over(self, notice: Notice) -> None:
        if notice.id not in self._unrecorded:
            self._in_hand[notice.id] = notice

    def take_back(self, alert_id: str) -> None:
        self._in_hand.pop(alert_id, None)

    def send_next(self, *, urgent: bool) -> bool | None:
        """Try the outbox's next message. Says whether it went, or None if there was none."""
        context, store = self._context, self._context.store

        def claim() -> tuple[Notice, int] | None:
            with store.read() as db:
                if self.outbox.next_due(db, context.now(), urgent=urgent) is None:
                    return None
            with store.write() as db:
                row = self.outbox.claim(db, context.now(), urgent=urgent)
            return (Notice.model_validate_json(row.notice), row.attempts) if row else None

        if (claimed := context.outlast("notify", claim)) is None:
            return None
        notice, attempts = claimed
        with self._sending_in_hand:  # the other lane may have this very message on its way
            self.take_back(notice.id)
        failure = None if notice.id in self._unrecorded else self._attempt(notice)

        def record() -> None:
            now = context.now()
            with store.write() as db:
                if failure is None:
                    self.outbox.update(db, notice.id, state="sent")
                else:
                    held = now + timedelta(seconds=failure.retry_after)
                    due = held if failure.retry_after else now + timedelta(seconds=_pause(attempts))
                    self.outbox.update(db, notice.id, due_at=due, held_until=held)

        context.outlast("notify", record)
        return failure is None

    def send_in_hand(self) -> bool | None:
        waiting = sorted(self._in_hand.copy().values(), key=lambda notice: notice.rank)
        if not waiting:
            return None
        notice = waiting[0]
        with self._sending_in_hand:
            if self._in_hand.pop(notice.id, None) is None:
                return None
            failure = self._attempt(notice)
            (self._in_hand if failure else self._unrecorded)[notice.id] = notice
        return failure is None

    def report(self) -> None:
        """Save what was sent without the store, and publish the size of the backlog."""
        now, store = self._context.now(), self._context.store
        for notice in self._unrecorded.copy().values():
            with store.write() as db:
                self.outbox.note_sent(db, notice, now)
            self._unrecorded.pop(notice.id)
        with store.read() as db:
            waiting, oldest = self.outbox.backlog(db)
        metrics.UNDELIVERED.labels(self.name).set(max(waiting, len(self._in_hand)))
        metrics.UNDELIVERED_AGE.labels(self.name).set((now - (oldest or now)).total_seconds())

    def _attempt(self, notice: Notice) -> NotSent | None:
        try:
            self._send(word(notice, self.channel, self._context.settings, self._context.now()))
        except NotSent as failure:
            metrics.DELIVERIES.labels(self.name, "failed").inc()
            log.warning("Channel %s did not take a message, which is kept: %s.", self.name, failure)
            if failure.gone:
                log.error("Channel %s no longer exists. Fix its URL and restart.", self.name)
                self._held_until = datetime.max.replace(tzinfo=UTC)
            elif failure.retry_after:
                self._held_until = self._context.now() + timedelta(seconds=failure.retry_after)
            return failure
        metrics.DELIVERIES.labels(self.name, "sent").inc()
        return None

    def _run_lane(self, step: Callable[[], bool | None]) -> None:
        wake, now = threading.Event(), self._context.now
        self._wakes.append(wake)
        failures, resume = 0, now()
        while not self._context.stopping.is_set():
            sent = step() if now() >= max(resume, self._held_until) else None
            if sent is None:
                if wake.wait(POLL_SECONDS):  # a new message does not wait out an old back-off
                    wake.clear()
                    resume = now()
            elif sent:
                failures = 0
            elif now() >= self._held_until:
                resume = now() + timedelta(seconds=_pause(failures))
                failures += 1


def _pause(failures: int) -> float:
    return float(min(2 ** min(failures, 10) / 2, LONGEST_PAUSE))
