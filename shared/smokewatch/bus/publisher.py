"""Publishes to Kafka, and returns only when the brokers have acknowledged."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from kafka import KafkaProducer, errors

from smokewatch.bus import by_topic, wire
from smokewatch.bus.clients import REQUEST_SECONDS, open_client, outages
from smokewatch.bus.topics import ensure_topics
from smokewatch.errors import Unavailable, UserError
from smokewatch.events import Message, Topic
from smokewatch.settings.cluster import KafkaSettings
from smokewatch.work import Context

log = logging.getLogger(__name__)

RETRY_SECONDS = 1

type Waiting = Callable[[], None] | None
TOO_LARGE = (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError)


def open_producer(settings: KafkaSettings) -> Any:
    return open_client(
        KafkaProducer,
        settings,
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


class Publisher:
    """Any thread may use it. It connects when first used, and waits out outages."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._settings = context.settings.kafka
        self._producer: Any = None
        self._lock = threading.Lock()
        self._outage, self._retry_at = "", 0.0

    def send(self, messages: Sequence[Message], waiting: Waiting = None) -> None:
        """One topic after another, so that an alert is out before anything can withdraw it."""
        for topic, events in by_topic(messages).items():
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
            except Unavailable, UserError:
                # The next try needs a producer that holds no half-sent batch and no old error.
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
                # The threads that queued behind a failed attempt do not each make their own.
                if time.monotonic() < self._retry_at:
                    raise Unavailable(self._outage)
                try:
                    ensure_topics(self._settings)
                    self._producer = open_producer(self._settings)
                except Unavailable as outage:
                    self._outage, self._retry_at = str(outage), time.monotonic() + RETRY_SECONDS
                    raise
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
