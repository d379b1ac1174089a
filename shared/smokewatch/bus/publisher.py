"""Publishes to Kafka, and returns only when the brokers have acknowledged."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from kafka import KafkaProducer, errors

from smokewatch.bus import wire
from smokewatch.bus.clients import REQUEST_SECONDS, open_client, outages
from smokewatch.bus.topics import ensure_topics
from smokewatch.errors import Unavailable, UserError
from smokewatch.events import Event, Message, Topic
from smokewatch.work import Context

log = logging.getLogger(__name__)

Waiting = Callable[[], None] | None
TOO_LARGE = (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError)


class Publisher:
    """Any thread may use it. It connects when first used, and waits out outages."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._settings = context.settings.kafka
        self._producer: Any = None
        self._lock = threading.Lock()

    def send(self, messages: Sequence[Message], waiting: Waiting = None) -> None:
        """One topic after another, so that an alert is out before anything can withdraw it."""
        by_topic: dict[Topic, list[Event]] = {}
        for topic, event in messages:
            by_topic.setdefault(topic, []).append(event)
        for topic, events in by_topic.items():
            self._deliver(topic, partial(wire.encode, topic, events), waiting)

    def send_records(
        self, topic: Topic, records: Sequence[wire.Outgoing], waiting: Waiting = None
    ) -> None:
        self._deliver(topic, lambda _: records, waiting)

    def close(self) -> None:
        self._discard(self._producer)

    def _deliver(
        self, topic: Topic, encode: Callable[[int], Sequence[wire.Outgoing]], waiting: Waiting
    ) -> None:
        def attempt() -> list[wire.Outgoing]:
            producer, name = self._connect(), self._settings.prefix + topic
            try:
                with outages():
                    partitions = len(producer.partitions_for(name))
                return _produce(producer, name, encode(partitions))
            except Unavailable:
                # All is sent again, in order, by a producer that holds no half-sent batches.
                self._discard(producer)
                raise

        for record in self._context.outlast("publish", attempt, waiting):
            if topic == Topic.DEAD_LETTERS and len(record.value) < 10 * wire.CUT_BYTES:
                raise UserError(f"Raise max.message.bytes of {self._settings.prefix}{topic}.")
            log.error("A message of %d bytes is too large for %s.", len(record.value), topic)
            letter = wire.dead_letter(
                "publish", topic, "too large for Kafka", record.value, self._context.now(), cut=True
            )
            self.send([(Topic.DEAD_LETTERS, letter)], waiting)

    def _connect(self) -> Any:
        with self._lock:
            if self._producer is None:
                ensure_topics(self._settings)
                self._producer = open_client(
                    KafkaProducer,
                    self._settings,
                    enable_idempotence=True,
                    acks="all",
                    compression_type="zstd",
                    linger_ms=2,
                    batch_size=2**18,
                    max_request_size=wire.MAX_MESSAGE_BYTES,
                    max_block_ms=REQUEST_SECONDS * 1000,
                    allow_auto_create_topics=False,
                    metrics_enabled=False,
                )
            return self._producer

    def _discard(self, producer: Any) -> None:
        with self._lock:
            if producer is None or producer is not self._producer:
                return
            self._producer = None
        # `close` alone gives up while a batch is unsent, and that batch could arrive much later.
        with suppress(Unavailable), outages():
            producer._sender.force_close()
            producer._sender.join(REQUEST_SECONDS)
            producer.close(timeout=0)


def _produce(producer: Any, name: str, records: Sequence[wire.Outgoing]) -> list[wire.Outgoing]:
    """Returns the records that are too large ever to be accepted."""
    sent, refused = [], []
    with outages():
        for record in records:
            try:
                future = producer.send(name, record.value, record.key, partition=record.partition)
                sent.append((record, future))
            except TOO_LARGE:
                refused.append(record)
        for record, future in sent:
            try:
                future.get(REQUEST_SECONDS)
            except TOO_LARGE:
                refused.append(record)
    return refused
