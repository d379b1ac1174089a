"""Events to Kafka records and back."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Annotated, Any, NamedTuple, Protocol
from zlib import crc32

import msgspec
from pydantic import Field, TypeAdapter, ValidationError

from smokewatch import metrics
from smokewatch.bus import packs
from smokewatch.errors import UserError, describe
from smokewatch.events import (
    Alert,
    AuthorChanged,
    ClassifiedPost,
    Correction,
    Count,
    DeadLetter,
    Deletion,
    Event,
    Post,
    Signal,
    Topic,
)

# The longest post is 2.4 MB as JSON, if every character is an escaped emoji.
MAX_MESSAGE_BYTES = 4 * 2**20
CUT_BYTES = 10_000  # what a dead letter keeps of a message that is too large to keep whole
CUT = "Only its beginning is kept."

_BY_TYPE = Field(discriminator="type")
CARRIES: dict[Topic, Any] = {
    Topic.RAW: Annotated[Post | Deletion, _BY_TYPE],
    Topic.MATCHED: Annotated[Post | Deletion, _BY_TYPE],
    Topic.CLASSIFIED: Annotated[ClassifiedPost | Deletion, _BY_TYPE],
    Topic.RECORDED: AuthorChanged,
    Topic.ALERTS: Alert,
    Topic.METRICS: Annotated[Count | Signal, _BY_TYPE],
    Topic.FEEDBACK: Correction,
    Topic.DEAD_LETTERS: DeadLetter,
}


class Incoming(Protocol):
    """What we use of kafka-python's ConsumerRecord."""

    partition: int
    offset: int
    timestamp: int  # the broker's, in milliseconds
    value: bytes | None


class Outgoing(NamedTuple):
    value: bytes
    key: bytes | None = None
    partition: int | None = None  # chosen by the key, if None


class Unreadable(Exception):
    """A record is not what its topic carries. The message says why."""


@cache
def adapter(topic: Topic) -> TypeAdapter[Event]:
    return TypeAdapter(CARRIES[topic])


def encode(topic: Topic, events: Sequence[Event], partitions: int) -> list[Outgoing]:
    """Events with the same partition key stay in order, packed or not."""
    if topic != Topic.RAW:
        return [Outgoing(e.model_dump_json().encode(), e.partition_key().encode()) for e in events]
    lanes: dict[int, list[Event]] = defaultdict(list)
    for event in events:
        lanes[crc32(event.partition_key().encode()) % partitions].append(event)
    return [
        Outgoing(value, partition=lane)
        for lane, some in lanes.items()
        for value in packs.pack(some)
    ]


def decode(topic: Topic, value: bytes, screen: packs.Screen | None = None) -> list[Event]:
    """The events in a record. A pack's posts that fail the screen are left out."""
    try:
        if topic == Topic.FEEDBACK:
            return [_correction(msgspec.json.decode(value))]
        if topic == Topic.RAW and value.startswith(packs.OPENING):
            return [adapter(topic).validate_python(event) for event in packs.unpack(value, screen)]
        return [adapter(topic).validate_json(value)]
    except ValidationError as error:
        raise Unreadable(describe(error)[:300]) from None
    except UserError as error:
        raise Unreadable(str(error)) from None
    except msgspec.MsgspecError, ValueError, IndexError, TypeError, RecursionError:
        raise Unreadable("not valid JSON of the shape that this topic carries") from None


def _correction(row: Any) -> Event:
    """A row as in a file of corrections will do, unless it claims to be an event."""
    from smokewatch.learning.rows import correction_of

    if isinstance(row, dict) and row.keys() & {"type", "version"}:
        return adapter(Topic.FEEDBACK).validate_python(row)
    return correction_of(row)


def dead_letter(
    stage: str, topic: Topic, reason: str, value: bytes, now: datetime, *, cut: bool = False
) -> DeadLetter:
    """Counts and builds the letter for a record. It always fits in a record itself."""
    metrics.DEAD_LETTERS.labels(stage).inc()
    payload = value.decode("utf-8", "backslashreplace")
    if cut or len(msgspec.json.encode(payload)) > MAX_MESSAGE_BYTES - CUT_BYTES:
        payload, reason = value[:CUT_BYTES].decode("utf-8", "backslashreplace"), f"{reason}. {CUT}"
    return DeadLetter(stage=stage, topic=topic, reason=reason, payload=payload, at=now)
