"""How far a consumer group is behind, asked of the brokers and so true while a worker waits."""

from collections.abc import Collection
from typing import Any

from kafka import OffsetSpec, TopicPartition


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
    committed = admin.list_group_offsets({group_id: list(partitions)})[group_id]
    oldest, end = (
        admin.list_partition_offsets(dict.fromkeys(partitions, edge))
        for edge in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
    )
    return {
        p: range(max(oldest[p].offset, committed[p].offset if p in committed else 0), end[p].offset)
        for p in partitions
    }
