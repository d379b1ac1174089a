import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prometheus_client.metrics import MetricWrapperBase

from smokewatch import metrics
from smokewatch.alerting import severity_alert
from smokewatch.bus import packs, wire
from smokewatch.bus.schemas import schemas
from smokewatch.events import Deletion, Post, Topic
from smokewatch.lexicon import load_lexicon
from smokewatch.records import MAX_TEXT_CHARS
from smokewatch_services.filter import sift
from tests.support import START, classified

DOCS = Path(__file__).parents[2] / "docs"
LEXICON = load_lexicon()

keys = st.sampled_from("abcde")
posts = st.builds(
    Post,
    key=keys,
    id=st.text(max_size=3),
    revision=st.integers(0, 2),
    source=st.just("test"),
    platform=st.just("plain"),
    text=st.sampled_from(["my vape", "lunch", ""]) | st.text(max_size=20),
    created_at=st.none() | st.just(START),
    received_at=st.just(START),
    unfiltered=st.booleans(),
)
deletions = st.builds(Deletion, scope=st.just("post"), target=keys, at=st.just(START))


def through_raw(events, partitions=3, screen=None):
    records = wire.encode(Topic.RAW, events, partitions)
    return [event for record in records for event in wire.decode(Topic.RAW, record.value, screen)]


def by_key(events):
    return sorted(events, key=lambda event: event.partition_key())


@given(st.lists(posts | deletions, max_size=12))
def test_packing_keeps_every_event_and_each_posts_order(events):
    assert by_key(through_raw(events)) == by_key(events)


@given(st.lists(posts | deletions, max_size=12))
def test_the_screen_changes_nothing_that_the_filter_passes_on(events):
    screened = through_raw(events, screen=LEXICON.match_many)
    assert by_key(sift(screened, LEXICON)) == by_key(sift(events, LEXICON))


@pytest.mark.parametrize(("chars", "number"), [(1, packs.MOST_EVENTS + 1), (MAX_TEXT_CHARS, 5)])
def test_a_pack_never_outgrows_a_record(chars, number):
    fields = {"source": "test", "platform": "plain", "received_at": START, "text": "\1" * chars}
    events = [Post(key=str(n), id=str(n), **fields) for n in range(number)]
    records = wire.encode(Topic.RAW, events, 1)
    assert len(records) > 1
    assert all(len(record.value) < wire.MAX_MESSAGE_BYTES for record in records)
    assert through_raw(events, 1) == events


@pytest.mark.parametrize(
    ("topic", "value"),
    [
        (Topic.CLASSIFIED, b""),
        (Topic.CLASSIFIED, b"\xff\xfe"),
        (Topic.CLASSIFIED, b"[" * 100_000),
        (Topic.CLASSIFIED, json.dumps(classified(1).model_dump(mode="json") | {"version": 2})),
        (Topic.CLASSIFIED, severity_alert(classified(1, severity="red")).model_dump_json()),
        (Topic.FEEDBACK, classified(1).model_dump_json()),
        (Topic.FEEDBACK, b'{"version": 2, "text": "vape post", "labels": {"product": "oral"}}'),
        (Topic.FEEDBACK, b'{"text": "vape post"}'),
        (Topic.MATCHED, classified(1).model_dump_json()),
        (Topic.ALERTS, classified(1).model_dump_json()),
        (Topic.RAW, b'{"type":"pack","version":2,"texts":[],"always":[],"events":[]}'),
        (Topic.RAW, b'{"type":"pack","version":1,"texts":["vape post"],"always":[],"events":[]}'),
        (Topic.RAW, b'{"type":"pack","version":1,"texts":["vape post"],"always":[],"events":[7]}'),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_message_that_its_topic_does_not_carry_is_unreadable(topic, value):
    with pytest.raises(wire.Unreadable) as fault:
        wire.decode(topic, value.encode() if isinstance(value, str) else value)
    assert "vape post" not in str(fault.value)


def test_feedback_may_be_a_bare_row():
    (correction,) = wire.decode(Topic.FEEDBACK, b'{"text": "my zyn", "Product": "Oral"}')
    assert (correction.text, correction.labels) == ("my zyn", {"product": "oral"})
    assert wire.decode(Topic.FEEDBACK, correction.model_dump_json().encode()) == [correction]


def test_a_dead_letter_fits_in_a_record():
    letter = wire.dead_letter("filter", Topic.RAW, "bad", b"\0" * 2**20, START)
    assert len(letter.model_dump_json()) < wire.MAX_MESSAGE_BYTES
    assert letter.reason.endswith(wire.CUT)


def test_the_published_schemas_are_current():
    written = {file.name: file.read_text("utf-8") for file in (DOCS / "schemas").iterdir()}
    assert written == schemas(), "Run: python -m smokewatch.bus.schemas docs/schemas"


def test_every_topic_and_metric_is_documented():
    topics, figures = ((DOCS / name).read_text("utf-8") for name in ("topics.md", "metrics.md"))
    assert [topic for topic in Topic if f"`{topic}`" not in topics] == []
    defined = [m for m in vars(metrics).values() if isinstance(m, MetricWrapperBase)]
    assert [name for m in defined if f"`{(name := m.describe()[0].name)}" not in figures] == []
