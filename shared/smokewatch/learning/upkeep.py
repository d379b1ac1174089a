"""Runs the learner when there is work for it. Until then, neither the model nor river is loaded."""

import threading
import time
from collections.abc import Callable
from datetime import timedelta
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from smokewatch import metrics
from smokewatch.errors import Unavailable
from smokewatch.learning import reports, versions
from smokewatch.store import leases
from smokewatch.work import Context

if TYPE_CHECKING:
    from smokewatch.learning.learner import Learner

JOB = "learn"
# A learner that is busy with a large file does not renew its lease.
LONGEST_ROUND = timedelta(minutes=30)
PATIENCE_SECONDS = 30
NO_LEARNER = (
    "No learner is running. Nothing is lost: it will take this up once "
    "`smokewatch worker learn` has started."
)


class Upkeep:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._learner: Learner | None = None
        self._base: str | None = None
        self._busy = threading.Lock()

    def run(self) -> None:
        with self._busy:
            with self._context.store.read() as db:
                due = self._is_due(db)
            if due:
                self._load().run()
        with self._context.store.read() as db:
            for progress in reports.progress(db):
                metrics.PREQUENTIAL_ACCURACY.labels(progress.head).set(progress.recent)
                metrics.DRIFTS.labels(progress.head).set(progress.drifts)

    def see_through(self, done: Callable[[Connection], bool]) -> None:
        """For a command: wait for the monitor's learner or, embedded, stand in for it."""
        context, started = self._context, time.monotonic()
        clustered = context.settings.clustered
        while True:
            with context.store.read() as db:
                finished = done(db)
                since = context.now() - (LONGEST_ROUND if clustered else timedelta())
                vacant = leases.is_free(db, JOB, "", since)
            overdue = time.monotonic() - started > PATIENCE_SECONDS
            if not clustered and (vacant or overdue):
                self.run()
                finished = True
            if finished:
                return
            if vacant and overdue:
                raise Unavailable(NO_LEARNER)
            time.sleep(0.1)

    def _is_due(self, db: Connection) -> bool:
        version = versions.in_force(db)
        if self._base is None and version and version.labels:
            from smokewatch.models.encoder import version_of

            self._base = version_of(self._context.settings.model)
        return bool(reports.count(db, "waiting") or versions.rebuild_cause(db, version, self._base))

    def _load(self) -> Learner:
        if self._learner is None:
            from smokewatch.learning.learner import Learner

            classifier = self._context.classifier()
            self._learner, self._base = Learner(self._context, classifier), classifier.version
        return self._learner
