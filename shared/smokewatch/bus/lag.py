"""How far a consumer group is behind, asked of the brokers and so true while a worker waits."""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from kafka import KafkaAdminClient, OffsetSpec, TopicPartition, errors

from smokewatch.bus.clients import REQUEST_SECONDS, open_client, outages
from smokewatch.bus.topics import ensure_topics
from smokewatch.errors import Unavailable
from smokewatch.events import Topic
from smokewatch.settings.cluster import KafkaSettings


class Admin:
    """An admin client that connects when first asked for, and again after an outage."""

    def __init__(self, settings: KafkaSettings, *, reconfigure: bool = False) -> None:
        self._settings, self._reconfigure = settings, reconfigure
        self._client: Any = None

    @contextmanager
    def client(self) -> Iterator[Any]:
        if self._client is None:
            ensure_topics(self._settings, reconfigure=self._reconfigure)
            self._reconfigure = False
            self._client = open_client(KafkaAdminClient, self._settings)
        try:
            with outages():
                yield self._client
        except Unavailable:
            self.close()
            raise

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            with suppress(Unavailable), outages():
                client.close()


def backlog(admin: Any, prefix: str, group: str, topic: Topic) -> int:
    behind = unread(admin, prefix + group, partitions_of(admin, [prefix + topic]))
    return sum(map(len, behind.values()))


def readers(admin: Any, prefix: str, group: str) -> int:
    return len(admin.describe_groups([prefix + group])[prefix + group]["members"])


def partitions_of(admin: Any, topic_names: list[str]) -> list[TopicPartition]:
    return [
        TopicPartition(topic["name"], partition["partition_index"])
        for topic in admin.describe_topics(topic_names)
        for partition in topic["partitions"]
    ]


def unread(
    admin: Any, group_id: str, partitions: Collection[TopicPartition]
) -> dict[TopicPartition, range]:
    """The offsets in each partition that the group has not committed."""
    if not partitions:
        return {}
    committed = _committed(admin, group_id, list(partitions))
    oldest, end = (
        admin.list_partition_offsets(dict.fromkeys(partitions, edge))
        for edge in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
    )
    return {
        p: range(max(oldest[p].offset, committed[p].offset if p in committed else 0), end[p].offset)
        for p in partitions
    }


def _committed(admin: Any, group_id: str, partitions: list[TopicPartition]) -> Any:
    """A new cluster sets up its group coordinators only when it is first asked for one."""
    not_yet = (errors.CoordinatorNotAvailableError, errors.CoordinatorLoadInProgressError)
    deadline = time.monotonic() + REQUEST_SECONDS
    while True:
        with suppress(*not_yet if time.monotonic() < deadline else ()):
            return admin.list_group_offsets({group_id: partitions})[group_id]
        time.sleep(0.2)
