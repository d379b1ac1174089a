"""One member of a consumer group. It commits only what it was told is done."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition, errors
from kafka.structs import MemberState

from smokewatch import metrics
from smokewatch.bus.clients import REQUEST_SECONDS, open_client, outages
from smokewatch.bus.wire import Incoming
from smokewatch.errors import Unavailable
from smokewatch.events import Topic
from smokewatch.settings.cluster import KafkaSettings

log = logging.getLogger(__name__)

COMMIT_SECONDS = 0.5  # a crash repeats about this much work
JOIN_SECONDS = 20  # beyond the session timeout, which a rebalance may spend on a dead member
# A batch must end well within a shutdown's grace, and the classifier is the slow stage.
BATCH_RECORDS = {Topic.INPUT: 5000, Topic.RAW: 200, Topic.MATCHED: 200}
OTHER_BATCH_RECORDS = 1000
TIMEOUT_MS = REQUEST_SECONDS * 1000


def open_consumer(settings: KafkaSettings, group: str, *topics: str, **options: Any) -> Any:
    return open_client(
        KafkaConsumer,
        settings,
        *topics,
        group_id=settings.prefix + group,
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        isolation_level="read_committed",
        allow_auto_create_topics=False,
        metrics_enabled=False,
        **options,
    )


class Reader:
    """After an Unavailable, close it and open another, which resumes from the last commit."""

    def __init__(self, settings: KafkaSettings, group: str, topics: Sequence[Topic]) -> None:
        self._group = group
        self._topics = {settings.prefix + topic: topic for topic in topics}
        self._join_seconds = settings.session_seconds + JOIN_SECONDS
        self._consumer = open_consumer(
            settings,
            group,
            *self._topics,
            session_timeout_ms=int(settings.session_seconds * 1000),
            # Heartbeats are also how a member learns of a rebalance, which holds up the rest.
            heartbeat_interval_ms=min(1000, int(settings.session_seconds * 250)),
            max_poll_records=min(BATCH_RECORDS.get(topic, OTHER_BATCH_RECORDS) for topic in topics),
            fetch_max_wait_ms=250,
            metadata_max_age_ms=30_000,
        )
        self.assigned: frozenset[TopicPartition] = frozenset()
        self._next: dict[TopicPartition, int] = {}
        self._taken: dict[TopicPartition, int] = {}
        self._done: dict[TopicPartition, int] = {}
        self._committed_at = self._member_at = time.monotonic()

    def poll(self) -> dict[Topic, list[Incoming]]:
        """The next batch, which may be empty. Each partition's records are in order."""
        batch: dict[Topic, list[Incoming]] = {}
        with outages():
            self._consumer.resume(*self._consumer.paused())
            for partition, records in self._poll(500).items():
                if records[0].offset != self._next.get(partition):
                    self._report_expired(partition, records[0].offset)
                self._next[partition] = self._taken[partition] = records[-1].offset + 1
                batch.setdefault(self._topics[partition.topic], []).extend(records)
        return batch

    def done(self) -> None:
        """Everything polled so far has had its effects, and its outputs are acknowledged."""
        self._done |= self._taken
        self._taken = {}
        if time.monotonic() - self._committed_at > COMMIT_SECONDS:
            self._commit(TIMEOUT_MS)

    def keep_alive(self) -> None:
        """Stay in the group, and take part in any rebalance, while a batch is held up."""
        with outages():
            while True:
                self._consumer.pause(*self._consumer.assignment())
                for partition, records in self._poll(100).items():  # of partitions just gained
                    self._consumer.seek(partition, records[0].offset)
                # A join that ends between two polls is thrown away and begun again.
                joining = self._consumer.group_metadata().state == MemberState.REBALANCING
                if not joining or time.monotonic() - self._member_at > REQUEST_SECONDS:
                    break
        self._commit(1000)

    def close(self) -> None:
        with suppress(Unavailable):
            self._commit(3000)
        with suppress(Unavailable), outages():
            self._consumer.close(autocommit=False, timeout_ms=3000)

    def _poll(self, timeout_ms: int) -> dict[TopicPartition, list[Incoming]]:
        if self._is_member():
            self._member_at = time.monotonic()
        records: dict[TopicPartition, list[Incoming]] = self._consumer.poll(timeout_ms)
        self.assigned = frozenset(self._consumer.assignment())
        # kafka-python can lose track of a join, and would then poll nothing for ever.
        if not self._is_member() and time.monotonic() - self._member_at > self._join_seconds:
            raise Unavailable("Kafka is unavailable: the consumer group could not be joined")
        return records

    def _is_member(self) -> bool:
        return bool(self._consumer.group_metadata().state == MemberState.STABLE)

    def _commit(self, timeout_ms: int) -> None:
        # A partition's new owner repeats what was not committed here.
        self._done = {p: offset for p, offset in self._done.items() if p in self.assigned}
        if self._done and self._is_member():
            offsets = {p: OffsetAndMetadata(offset) for p, offset in self._done.items()}
            rebalancing = (errors.CommitFailedError, errors.RebalanceInProgressError)
            with outages(), suppress(errors.RetriableError, *rebalancing):
                self._consumer.commit(offsets, timeout_ms)
                self._done = {}
            self._committed_at = time.monotonic()

    def _report_expired(self, partition: TopicPartition, first: int) -> None:
        """Kafka moves on in silence when retention has overtaken a consumer."""
        committed = self._consumer.committed(partition, timeout_ms=TIMEOUT_MS)
        if committed is None or (expected := max(committed, self._next.get(partition, 0))) >= first:
            return
        oldest = self._consumer.beginning_offsets([partition], TIMEOUT_MS)[partition]
        if (lost := min(first, oldest) - expected) > 0:
            metrics.EXPIRED.labels(self._group, self._topics[partition.topic]).inc(lost)
            log.error("%d messages of %s expired before they were read.", lost, partition.topic)
