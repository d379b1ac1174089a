"""The loop that polls, handles and commits, and the watch on its lag."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

from kafka import TopicPartition

from smokewatch import metrics, pulse
from smokewatch.bus.lag import Admin, unread
from smokewatch.bus.reader import Reader
from smokewatch.bus.topics import ensure_topics
from smokewatch.bus.wire import Incoming
from smokewatch.errors import Unavailable
from smokewatch.events import Topic
from smokewatch.work import Context, Job

# A round trip costs far more CPU than a post does, so a busy stream is read in batches.
SHORTEST_TURN = 0.02
WATCH_SECONDS = 3

# Returns once the records' effects are safe. While it waits out an outage, it calls the function.
type Handler = Callable[[Topic, list[Incoming], Callable[[], None]], None]


class Loop:
    def __init__(
        self, context: Context, group: str, topics: Sequence[Topic], handle: Handler
    ) -> None:
        self.group = group
        self.topics = topics
        self._context = context
        self._handle = handle
        self._reader: Reader | None = None

    @property
    def assigned(self) -> frozenset[TopicPartition]:
        return self._reader.assigned if self._reader else frozenset()

    def run(self) -> None:
        with pulse.watching(self.group):
            self._context.outlast(self.group, self._consume)

    def _consume(self) -> None:
        settings, stopping = self._context.settings.kafka, self._context.stopping
        ensure_topics(settings)
        with closing(Reader(settings, self.group, self.topics)) as reader:
            self._reader = reader
            while not stopping.is_set():
                batch = reader.poll()
                began = time.monotonic()
                for topic, records in batch.items():
                    self._handle(topic, records, reader.keep_alive)
                reader.done()
                pulse.beat()
                if batch:
                    stopping.wait(began + SHORTEST_TURN - time.monotonic())


class Watch:
    """Asks Kafka for the loops' lag from a thread of its own, which also shows that it is up."""

    def __init__(self, context: Context, loops: Sequence[Loop]) -> None:
        self._prefix = context.settings.kafka.prefix
        self._loops = loops
        self._admin = Admin(context.settings.kafka, reconfigure=True)
        self._fault: str | None = "Connecting to Kafka."
        self.job = Job("lag", WATCH_SECONDS, self._look, leased=False)

    def check(self) -> None:
        if fault := self._fault:
            raise Unavailable(fault)

    def _look(self) -> None:
        try:
            with self._admin.client() as admin:
                admin.describe_cluster()
                for loop in self._loops:
                    self._measure(admin, loop)
            self._fault = None
        except Unavailable as outage:
            self._fault = str(outage)
            raise

    def _measure(self, admin: Any, loop: Loop) -> None:
        prefix = self._prefix
        behind = unread(admin, prefix + loop.group, loop.assigned)
        for topic in loop.topics:
            lag = sum(len(offsets) for p, offsets in behind.items() if p.topic == prefix + topic)
            metrics.CONSUMER_LAG.labels(loop.group, topic).set(lag)
