"""Whether a source is collecting, as the process that collects it sees it."""

import logging
from contextlib import suppress
from datetime import datetime

from smokewatch import metrics
from smokewatch.events import Alert, Topic
from smokewatch.store import coverage
from smokewatch.store.coverage import Heartbeat, source_down
from smokewatch.work import Context
from smokewatch_services.ingest.live.faults import Fault

log = logging.getLogger(__name__)


class Vitals:
    def __init__(self, context: Context, name: str) -> None:
        self._context, self._name = context, name
        self._began = context.now()
        # The last sign of life and what has gone wrong since. Several threads read the pair.
        self.state: tuple[datetime, Fault | None]
        self.state = (self._began, Fault("network", "It is waiting for the database."))
        self.ever_heard = False
        self.unsaved: list[Alert] = []
        self._announced: str | None = None
        self._standing_by = False
        self._export()

    def stand_by(self) -> None:
        """Another process collects the source, and speaks for it."""
        if not self._standing_by:
            self._standing_by = True
            log.warning("%s: another process may be collecting it. Standing by.", self._name)
            for gauge in (metrics.SOURCE_UP, metrics.SOURCE_EVENT_AGE):
                with suppress(KeyError):
                    gauge.remove(self._name)

    def take_over(self, last: Heartbeat | None, *, announced: bool) -> None:
        """An outage goes on across a restart, unless a person stopped a source that was well."""
        self._began = self._context.now()
        clustered = self._context.settings.clustered
        if self._announced:
            heard_at = self.state[0]
        elif last and (clustered or last.trouble or not last.stopped):
            heard_at = last.heard_at
            if announced:
                self._announced = source_down(self._name, heard_at, None).id
        else:
            heard_at = self._began
        self.state = (heard_at, Fault("network", "It has sent nothing since ingest started."))
        self._standing_by = False
        self._export()

    def heard(self) -> None:
        if self.state[1]:
            log.info("%s: collecting.", self._name)
        self.state, self.ever_heard = (self._context.now(), None), True

    def failed(self, fault: Fault) -> None:
        self.state = (self.state[0], fault)

    def is_paused_by(self, fault: Fault) -> bool:
        known = self.state[1]
        return fault.kind == "paused" and known is not None and known.kind == "paused"

    def alarm(self) -> None:
        """Announce an outage straight on the bus, since the database may be down too."""
        heard_at, fault = self.state
        if self._standing_by or not ((fault and fault.lasting) or self._is_overdue()):
            return
        alert = source_down(self._name, heard_at, fault.reason if fault else None)
        if alert.id != self._announced:
            self._context.send([(Topic.ALERTS, alert)])
            self._announced = alert.id
            self.unsaved.append(alert)
            log.error("%s", alert.reason)

    def _is_overdue(self) -> bool:
        limit = self._context.settings.sources.down_after_seconds
        running = (self._context.now() - self._began).total_seconds()
        return self._age() > limit and running > min(limit, coverage.SETTLING.total_seconds())

    def _age(self) -> float:
        return (self._context.now() - self.state[0]).total_seconds()

    def _export(self) -> None:
        metrics.SOURCE_EVENT_AGE.labels(self._name).set_function(self._age)
        metrics.SOURCE_UP.labels(self._name).set_function(
            lambda: float(self.state[1] is None and not self._is_overdue())
        )
