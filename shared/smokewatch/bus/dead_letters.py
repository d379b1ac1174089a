"""Reads the dead letters that have not been replayed, and replays them."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from time import monotonic

from kafka import KafkaAdminClient, OffsetAndMetadata

from smokewatch.bus import wire
from smokewatch.bus.clients import REQUEST_SECONDS, open_client, outages
from smokewatch.bus.lag import partitions_of, unread
from smokewatch.bus.publisher import Publisher
from smokewatch.bus.reader import TIMEOUT_MS, open_consumer
from smokewatch.bus.topics import existing
from smokewatch.errors import Unavailable
from smokewatch.events import DeadLetter, Topic
from smokewatch.settings.cluster import KafkaSettings
from smokewatch.work import Context

GROUP = "replay"


def waiting(settings: KafkaSettings, *, commit: bool = False) -> Iterator[list[DeadLetter]]:
    """Batches of the letters written up to now. `commit` passes each for good once it is used."""
    with outages(), open_client(KafkaAdminClient, settings) as admin:
        if Topic.DEAD_LETTERS not in existing(admin, settings):
            return
        partitions = partitions_of(admin, [settings.prefix + Topic.DEAD_LETTERS])
        pending = unread(admin, settings.prefix + GROUP, partitions)
    with closing(open_consumer(settings, GROUP)) as consumer:
        for partition, offsets in pending.items():
            consumer.assign([partition])
            consumer.seek(partition, position := offsets.start)
            moved_at = monotonic()
            while position < offsets.stop:
                with outages():
                    records = consumer.poll(1000).get(partition, [])
                    position = min(consumer.position(partition, TIMEOUT_MS) or 0, offsets.stop)
                if records:
                    yield _letters([record for record in records if record.offset in offsets])
                    moved_at = monotonic()
                    if commit:
                        with outages():
                            consumer.commit({partition: OffsetAndMetadata(position)}, TIMEOUT_MS)
                elif monotonic() - moved_at > 3 * REQUEST_SECONDS:
                    raise Unavailable("Kafka is unavailable: it stopped sending dead letters")


def replay(context: Context) -> tuple[Counter[Topic], int]:
    """Put each letter's message back on its topic. Returns how many, and how many were cut."""
    replayed: Counter[Topic] = Counter()
    cut = 0
    with closing(Publisher(context)) as publisher:
        for letters in waiting(context.settings.kafka, commit=True):
            whole = [letter for letter in letters if not letter.reason.endswith(wire.CUT)]
            cut += len(letters) - len(whole)
            for topic in {letter.topic for letter in whole}:
                records = [_original(letter) for letter in whole if letter.topic == topic]
                publisher.send_records(topic, records)
                replayed[topic] += len(records)
    return replayed, cut


def _letters(records: list[wire.Incoming]) -> list[DeadLetter]:
    letters = []
    for record in records:
        with suppress(ValueError):  # something else wrote to the topic
            letters.append(DeadLetter.model_validate_json(record.value or b""))
    return letters


def _original(letter: DeadLetter) -> wire.Outgoing:
    value = letter.payload.encode()
    with suppress(wire.Unreadable):
        if letter.topic in wire.CARRIES and (events := wire.decode(letter.topic, value)):
            return wire.Outgoing(value, events[0].partition_key().encode())
    return wire.Outgoing(value)
