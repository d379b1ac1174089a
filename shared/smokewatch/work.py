"""The shapes that work takes, and what each worker is given to do it with."""

import logging
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from smokewatch import metrics, pulse
from smokewatch.errors import Unavailable
from smokewatch.events import Message, Topic
from smokewatch.settings.root import Settings
from smokewatch.store.database import Store

if TYPE_CHECKING:
    from smokewatch.models import Classifier

log = logging.getLogger(__name__)

FIRST_WAIT = 0.2
LONGEST_WAIT = 5.0

# Takes a batch of events from the worker's inputs and returns what to publish. It knows nothing
# of Kafka. It may be given the same events again, so its effects must be idempotent.
type Stage = Callable[[Sequence[Any]], Sequence[Message]]


@dataclass(frozen=True)
class Job:
    """Work done on a timer. A run that fails is simply made again at the next tick."""

    name: str
    every: float  # seconds
    run: Callable[[], None]
    leased: bool = True  # one replica at a time, unless an outage lets its lease lapse
    after_files: bool = False  # also run once, in the workers' order, when archives end


@dataclass(frozen=True)
class Worker:
    """What a worker package's `build(context)` returns."""

    inputs: tuple[Topic, ...] = ()
    stage: Stage | None = None
    jobs: Sequence[Job] = ()
    # Each runs in its own thread until `context.stopping`. If one raises, the process ends.
    services: Sequence[Callable[[], None]] = ()
    # Each raises Unavailable while a server that the worker cannot do without is down.
    checks: Sequence[Callable[[], None]] = ()
    # Which of some texts the stage might keep, so that a bus need not unpack the other posts.
    screen: Callable[[Sequence[str]], Iterable[int]] | None = None


def utc_now() -> datetime:
    return datetime.now(UTC)


def _no_bus(messages: Sequence[Message]) -> None:
    raise RuntimeError("This context is not connected to a bus.")


@dataclass
class Context:
    settings: Settings
    now: Callable[[], datetime] = utc_now
    # Returns once the messages are safe: acknowledged by Kafka, or through every embedded stage.
    # Any thread may call it, but not inside `store.write()`.
    send: Callable[[Sequence[Message]], None] = _no_bus
    stopping: threading.Event = field(default_factory=threading.Event)
    # Set while this process reads an archive, whose posts come in any order.
    importing: threading.Event = field(default_factory=threading.Event)
    store: Store = field(init=False)

    def __post_init__(self) -> None:
        self.store = Store(self.settings)
        self._classifier: Classifier | None = None
        self._loading = threading.Lock()

    def classifier(self) -> Classifier:
        """The pre-trained model, loaded on first use and shared by this process's workers."""
        from smokewatch.models import Classifier

        with self._loading:
            if self._classifier is None:
                self._classifier = Classifier(self.settings.model, self.settings.threads)
            return self._classifier

    def outlast[T](
        self, task: str, attempt: Callable[[], T], waiting: Callable[[], None] | None = None
    ) -> T:
        """Try until no outage is in the way. Gives up, with Unavailable, only when stopping."""
        wait = FIRST_WAIT
        while True:
            try:
                return attempt()
            except Unavailable as outage:
                pulse.beat()
                metrics.OUTAGE_RETRIES.labels(task).inc()
                log.warning("%s is waiting. %s", task, outage)
                if waiting:
                    waiting()
                if self.stopping.wait(wait):
                    raise
                wait = min(wait * 2, LONGEST_WAIT)
