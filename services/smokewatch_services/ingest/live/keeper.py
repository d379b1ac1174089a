"""All that a live source asks of the database: its turn to collect, and a save on a timer."""

import logging
import secrets
import threading
import time
from collections.abc import Sequence
from datetime import datetime

from smokewatch import metrics
from smokewatch.errors import Unavailable, UserError
from smokewatch.store import coverage, sources
from smokewatch.store.alerts import raise_alerts
from smokewatch.store.coverage import Heartbeat
from smokewatch.work import Context
from smokewatch_services.ingest.live.connector import Connector
from smokewatch_services.ingest.live.vitals import Vitals

log = logging.getLogger(__name__)

SAVE_SECONDS = 2.0
PATIENCE_SECONDS = 12.0
DRAIN_SECONDS = 10.0


class Keeper:
    """The heartbeat names the one process that may save, so that replicas count nothing twice.

    A lease would not do: it runs out while the database is down, though its holder collects on.
    """

    def __init__(self, context: Context, connector: Connector, vitals: Vitals) -> None:
        self._context, self._connector, self._vitals = context, connector, vitals
        self._name, self._feed = connector.name, connector.feed
        self._holder = secrets.token_hex(8)
        self._watched: tuple[datetime, float] | None = None  # another's heartbeat, and since when

    def run(self, working: Sequence[threading.Event]) -> None:
        """Save until the process stops, and once more when all that is `working` has ended."""
        wait = 0.0
        while not self._context.stopping.wait(wait):
            wait = SAVE_SECONDS
            self._attempt(stopped=False)
        for ended in working:
            ended.wait(DRAIN_SECONDS)
        if self._feed.resumed.is_set():
            self._attempt(stopped=True)

    def _attempt(self, *, stopped: bool) -> None:
        try:
            if self._feed.resumed.is_set():
                self._save(stopped=stopped)
            else:
                self._claim()
        except Unavailable as outage:
            self._watched = None
            metrics.OUTAGE_RETRIES.labels("ingest").inc()
            log.warning("%s cannot save its place. %s", self._name, outage)

    def _claim(self) -> None:
        name, vitals = self._name, self._vitals
        with self._context.store.write() as db:
            last = coverage.heartbeat(db, name)
            if last and not self._is_vacant(last):
                vitals.stand_by()
                return
            outage = last and coverage.source_down(name, last.heard_at, None)
            vitals.take_over(last, announced=bool(outage and coverage.was_raised(db, outage)))
            sources.register_live(db, name, prefiltered=self._feed.intake.source.prefiltered)
            coverage.beat(db, name, self._heartbeat(stopped=False))
            self._connector.load(db)
            row = sources.get(db, name)
        self._feed.resume(row.cursor if row else None)

    def _is_vacant(self, last: Heartbeat) -> bool:
        if last.stopped or last.holder == self._holder or not self._connector.exclusive:
            return True
        if self._context.store.file:  # one clock, and no outage that could explain the silence
            return abs((self._context.now() - last.written_at).total_seconds()) > PATIENCE_SECONDS
        if self._watched is None or self._watched[0] != last.written_at:
            self._watched = (last.written_at, time.monotonic())
        return time.monotonic() - self._watched[1] > PATIENCE_SECONDS

    def _save(self, *, stopped: bool) -> None:
        self._beat(stopped=False)
        self._feed.intake.save()
        if stopped:  # only now may another process read the cursor
            self._beat(stopped=True)

    def _beat(self, *, stopped: bool) -> None:
        name, covered, raised = self._name, self._feed.covered(), self._vitals.unsaved[:]
        with self._context.store.write() as db:
            last = coverage.heartbeat(db, name)
            if self._connector.exclusive and last and last.holder != self._holder:
                raise UserError(f"Another process has taken over {name}, so this one ends.")
            coverage.beat(db, name, self._heartbeat(stopped=stopped))
            coverage.extend(db, name, covered)
            raise_alerts(db, raised, self._context.now(), published=True)
            self._connector.save(db)
        self._feed.saved(covered)
        del self._vitals.unsaved[: len(raised)]

    def _heartbeat(self, *, stopped: bool) -> Heartbeat:
        heard_at, fault = self._vitals.state
        return Heartbeat(
            holder=self._holder,
            written_at=self._context.now(),
            heard_at=heard_at,
            trouble=fault.reason if fault else None,
            stopped=stopped,
        )
