"""Reads the plain posts that other systems write to the input topic.

`forward` passes posts on and never touches SQL. It leaves a tally of each batch on posts.seen,
and `count` adds the tallies to the denominators, skipping offsets that the store has counted.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import groupby
from operator import attrgetter
from typing import Annotated, Literal

import msgspec

from smokewatch import metrics
from smokewatch.admission import Source, admit
from smokewatch.bus import wire
from smokewatch.bus.publisher import Publisher
from smokewatch.current_lexicon import CurrentLexicon
from smokewatch.events import Message, Topic, addressed
from smokewatch.platforms import plain
from smokewatch.platforms.base import (
    MAX_NAME_CHARS,
    Parsed,
    language_of,
    reject,
    storable,
    unescape,
)
from smokewatch.platforms.counting import accepts, tally
from smokewatch.platforms.payloads import decode_json
from smokewatch.platforms.times import EPOCH, LATEST, read_time
from smokewatch.records import MAX_TEXT_CHARS, Batch, RawPost, Reject, hour_of
from smokewatch.store import coverage, sources
from smokewatch.work import Context

log = logging.getLogger(__name__)

NAME = "input"

Name = (
    Annotated[str, msgspec.Meta(max_length=MAX_NAME_CHARS // 4)]  # normalising can lengthen it
    | Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
    | None
)
Hour = Annotated[int, msgspec.Meta(ge=0, le=hour_of(LATEST))]


class UsualPost(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    """The documented shape. Such a post is parsed in full only if it holds a term."""

    text: str
    id: Name = None
    author: Name = None
    created_at: str | int | float | None = None
    lang: str | None = None


class Tally(msgspec.Struct):
    """The dated posts in one batch of one partition."""

    version: Literal[1]
    partition: int
    first_at: int  # the broker's times for the batch, in milliseconds
    last_at: int
    posts: list[tuple[int, Hour]]  # the offset and hour of each


@dataclass
class Reading:
    wanted: list[RawPost] = field(default_factory=list)
    seen: list[tuple[int, int | None]] = field(default_factory=list)  # offset and hour
    skipped: Counter[str] = field(default_factory=Counter)
    rejects: list[tuple[bytes, str]] = field(default_factory=list)  # message and reason


_decode_usual = msgspec.json.Decoder(UsualPost).decode


def read(
    records: Sequence[wire.Incoming],
    languages: tuple[str, ...],
    screen: Callable[[Sequence[str]], Iterable[int]],
) -> Reading:
    """Count the posts, and keep those that the filter might."""
    reading = Reading()
    texts: list[str] = []
    posts: list[RawPost | bytes] = []
    always: list[int] = []
    for record in records:
        value = record.value or b""
        if usual := _glance(value, languages):
            texts.append(usual[0])
            posts.append(value)
            reading.seen.append((record.offset, usual[1]))
            continue
        batch = _parse(value, languages)
        reading.seen += [(record.offset, hour) for hour in batch.seen]
        reading.skipped.update(batch.skipped)
        for item in batch.records:
            if isinstance(item, Reject):
                reading.rejects.append((value, item.reason))
            elif isinstance(item, RawPost):
                if item.revision:  # an earlier revision may have matched
                    always.append(len(posts))
                texts.append(item.text)
                posts.append(item)
    for post in map(posts.__getitem__, sorted({*screen(texts), *always})):
        found = _parse(post, languages).records if isinstance(post, bytes) else [post]
        reading.wanted += [item for item in found if isinstance(item, RawPost)]
    return reading


def _glance(value: bytes, languages: tuple[str, ...]) -> tuple[str, int | None] | None:
    """The text and hour of a post that `_parse` is sure to accept, at a fraction of its cost."""
    try:
        post = _decode_usual(value)
        hour = hour_of(read_time(post.created_at))
    except Exception:  # whatever is wrong, `_parse` will name it
        return None
    text = storable(unescape(post.text.strip()))
    in_language = post.lang is None or accepts(languages, language_of(post.lang))
    return (text, hour) if in_language and 0 < len(text) <= MAX_TEXT_CHARS else None


def _parse(value: bytes, languages: tuple[str, ...]) -> Batch:
    batch, payload = Batch(), decode_json(value)
    try:
        parsed: list[Parsed] = [payload] if isinstance(payload, Reject) else plain.parse(payload)
    except Exception as error:  # a message that breaks the parser must not block its partition
        parsed = [reject(f"{type(error).__name__} in the parser")]
    tally(batch, parsed, languages)
    return batch


def add_new(counted: dict[int, tuple[int, int]], tallies: Iterable[Tally]) -> Counter[int | None]:
    """The hours of the uncounted posts. `counted` has each partition's last offset and time."""
    hours: Counter[int | None] = Counter()
    for each in tallies:
        offset, at = counted.get(each.partition, (-1, -1))
        if each.first_at > at:  # all are new, even if the topic was made again and starts from 0
            offset = -1
        if new := [post for post in each.posts if post[0] > offset]:
            hours.update(hour for _, hour in new)
            counted[each.partition] = new[-1][0], max(at, each.last_at)
    return hours


def _whole_day(hour: int) -> coverage.Span:
    """The producers send no heartbeat, so only a day with no post at all is taken for a gap."""
    start = EPOCH + timedelta(days=hour // 24)
    return coverage.Span(start, start + timedelta(days=1))


class InputTopic:
    def __init__(self, context: Context, publisher: Publisher) -> None:
        self._context = context
        self._publisher = publisher
        self._current = CurrentLexicon(context)
        self._source = Source(NAME, True, prefiltered=context.settings.kafka.input_prefiltered)
        self.jobs = [self._current.job]

    def forward(self, _: Topic, records: list[wire.Incoming], waiting: Callable[[], None]) -> None:
        languages, lexicon = self._context.settings.sources.languages, self._current.lexicon
        posts: list[RawPost] = []
        rejects: list[tuple[bytes, str]] = []
        tallies: list[wire.Outgoing] = []
        with metrics.STAGE_SECONDS.labels("ingest").time():
            for partition, group in groupby(records, attrgetter("partition")):
                some = list(group)
                reading = read(some, languages, lexicon.match_many)
                posts += reading.wanted
                rejects += reading.rejects
                dated = [(offset, hour) for offset, hour in reading.seen if hour is not None]
                counts = Tally(1, partition, some[0].timestamp, some[-1].timestamp, dated)
                tallies.append(wire.Outgoing(msgspec.json.encode(counts), b"%d" % partition))
                metrics.POSTS.labels("ingest", NAME).inc(len(reading.seen))
                for reason, number in reading.skipped.items():
                    metrics.SKIPPED.labels(NAME, reason).inc(number)
            events = admit(posts, self._source, self._context)
        letters = self._letters("ingest", Topic.INPUT, rejects)
        self._publisher.send(addressed(Topic.RAW, events) + letters, waiting)
        self._publisher.send_records(Topic.SEEN, tallies, waiting)

    def count(self, _: Topic, records: list[wire.Incoming], waiting: Callable[[], None]) -> None:
        tallies, rejects = [], []
        for value in (record.value or b"" for record in records):
            try:
                tallies.append(msgspec.json.decode(value, type=Tally))
            except msgspec.MsgspecError, UnicodeError, RecursionError:
                rejects.append((value, "not a tally of the input topic"))
        self._context.outlast("totals", lambda: self._save(tallies), waiting)
        self._publisher.send(self._letters("totals", Topic.SEEN, rejects), waiting)
        if len(records) < 100:  # not behind, so let tallies gather and spare the store's one writer
            self._context.stopping.wait(1)

    def _save(self, tallies: list[Tally]) -> None:
        with self._context.store.write() as db:
            sources.register_live(db, NAME, prefiltered=self._source.prefiltered)
            row = sources.get(db, NAME)
            cursor = (row and row.cursor) or "{}"
            counted = msgspec.json.decode(cursor, type=dict[int, tuple[int, int]])
            hours = add_new(counted, tallies)
            sources.save(db, NAME, sources.Checkpoint(msgspec.json.encode(counted).decode(), hours))
            coverage.extend(db, NAME, (_whole_day(hour) for hour in hours if hour is not None))

    def _letters(self, stage: str, topic: Topic, rejects: list[tuple[bytes, str]]) -> list[Message]:
        if rejects:
            log.error("%s could not read %d messages of %s.", stage, len(rejects), topic)
        now = self._context.now()
        letters = (wire.dead_letter(stage, topic, why, value, now) for value, why in rejects)
        return addressed(Topic.DEAD_LETTERS, letters)
