"""Keeps one live source connected, and its posts flowing."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Full, Queue

from smokewatch import metrics
from smokewatch.errors import UserError
from smokewatch.work import Context, Job
from smokewatch_services.ingest.live import faults
from smokewatch_services.ingest.live.connector import Connector
from smokewatch_services.ingest.live.faults import Backoff, Fault
from smokewatch_services.ingest.live.feed import Piece
from smokewatch_services.ingest.live.keeper import Keeper
from smokewatch_services.ingest.live.vitals import Vitals

log = logging.getLogger(__name__)

TICK = 0.2
BATCH = 2000
BUFFER = 20_000  # minutes of any stream, for when the pipeline stalls
STEADY_SECONDS = 30  # a connection that worked for this long resets the back-off


class Collector:
    """Reading, handing on, saving and alerting each have a thread, so none can stall another."""

    def __init__(self, context: Context, connector: Connector) -> None:
        try:
            connector.verify()
        except Fault as fault:
            if fault.kind == "refused":
                raise UserError(fault.reason) from None
        self._context, self._connector = context, connector
        self._queue: Queue[Piece | Fault] = Queue(BUFFER)
        self._vitals = Vitals(context, connector.name)
        self._heard = False
        self._working: list[threading.Event] = []
        keeper = Keeper(context, connector, self._vitals)
        self.intake = connector.feed.intake
        self.jobs = [Job("source_down", TICK * 5, self._vitals.alarm, False), *connector.jobs]
        self.services = [
            *map(self._awaited, [self._hand_on, *connector.services]),
            lambda: keeper.run(self._working),
        ]

    def _awaited(self, service: Callable[[], None]) -> Callable[[], None]:
        """The last save waits for the service to end."""
        ended = threading.Event()
        self._working.append(ended)

        def run() -> None:
            try:
                service()
            finally:
                ended.set()

        return run

    def _hand_on(self) -> None:
        stopping = self._context.stopping
        while not self._connector.feed.resumed.wait(TICK):
            if stopping.is_set():
                return
        # Nobody waits for this thread: a read that blocks must not hold up the process's end.
        threading.Thread(target=self._stay_connected, daemon=True).start()
        while not stopping.wait(0 if self._queue.qsize() >= BATCH else TICK):
            self._pass(min(self._queue.qsize(), BATCH))
        self._pass(self._queue.qsize())

    def _pass(self, number: int) -> None:
        items = [self._queue.get_nowait() for _ in range(number)]
        if pieces := [item for item in items if isinstance(item, Piece)]:
            self._connector.feed.take(pieces)
        alive = [at for at, item in enumerate(items) if isinstance(item, Piece) and item.covers]
        if alive:
            self._vitals.heard()
        for item in items[alive[-1] if alive else 0 :]:
            if isinstance(item, Fault):
                if item.kind == "refused" and not self._vitals.ever_heard:
                    raise UserError(item.reason)
                self._vitals.failed(item)

    def _stay_connected(self) -> None:
        name, stopping, backoff = self._connector.name, self._context.stopping, Backoff()
        reconnects = metrics.SOURCE_RECONNECTS.labels(name)
        while True:
            began, self._heard = time.monotonic(), False
            fault = self._connect()
            if stopping.is_set():
                return
            if self._heard and time.monotonic() - began > STEADY_SECONDS:
                backoff = Backoff()
            wait = backoff.after(fault)
            if not self._vitals.is_paused_by(fault):
                again = "" if fault.kind == "paused" else f" Trying again in {wait:.0f} s."
                log.warning("%s: %s%s", name, fault.reason, again)
            self._put(fault)
            if stopping.wait(wait):
                return
            reconnects.inc(fault.kind != "paused")

    def _connect(self) -> Fault:
        try:
            self._connector.connect(self._emit)
        except Fault as fault:
            return fault
        except Exception as error:
            # Its message may quote a post or a header.
            return Fault("server", f"The answer could not be handled ({type(error).__name__}).")
        return faults.closed()

    def _emit(self, piece: Piece) -> None:
        self._heard |= piece.covers is not None
        self._put(piece)

    def _put(self, item: Piece | Fault) -> None:
        while not self._context.stopping.is_set():
            with suppress(Full):
                return self._queue.put(item, timeout=TICK)
        return None
