import json
from collections import Counter
from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from smokewatch.lexicon import load_lexicon
from smokewatch.platforms import plain
from smokewatch.platforms.counting import tally
from smokewatch.records import MAX_TEXT_CHARS, Batch, RawPost, Reject
from smokewatch_services.ingest.input_topic import Tally, add_new, read

LEXICON = load_lexicon()

names = st.sampled_from([None, "", "7", 7, 7.0, True, "n" * 501, 10**600, {"id": "ann"}])
texts = ["my vape", "lunch", "", " \0 ", "&#32;", "&#118;ape", "x" * (MAX_TEXT_CHARS + 1), 5, [1]]
times = ["2026-03-02T01:30:00+09:00", "2026-03-02", "03/04/2026", "soon", 1772400000, 1.5, None]
rows = st.fixed_dictionaries(
    {"text": st.sampled_from(texts) | st.text(max_size=8)},
    optional={
        "id": names,
        "author": names,
        "created_at": st.sampled_from(times),
        "lang": st.sampled_from(["en", "en-GB", "fr", "und", None]),
    },
) | st.sampled_from([{"Tweet": "a vape", "date": "2026-03-02"}, {"tweet": "tea"}, {}, [], None])


@settings(max_examples=400)
@given(st.lists(rows, max_size=4))
def test_the_quick_reading_agrees_with_the_full_parser(payloads):
    full = Batch()
    for payload in payloads:
        tally(full, plain.parse(payload), ["en"])
    records = [
        SimpleNamespace(offset=offset, value=json.dumps(payload).encode())
        for offset, payload in enumerate(payloads)
    ]
    reading = read(records, ("en",), LEXICON.match_many)
    posts = [record for record in full.records if isinstance(record, RawPost)]
    assert reading.wanted == [post for post in posts if LEXICON.match(post.text)]
    assert Counter(hour for _, hour in reading.seen) == full.seen
    assert reading.skipped == full.skipped
    assert len(reading.rejects) == sum(isinstance(record, Reject) for record in full.records)


def test_a_message_that_breaks_the_parser_is_rejected_alone(monkeypatch):
    monkeypatch.setattr(plain, "parse", lambda payload: 1 / 0)
    values = [b'{"tweet": "tea"}', b'{"text": "tea"}']
    records = [SimpleNamespace(offset=n, value=value) for n, value in enumerate(values)]
    reading = read(records, (), LEXICON.match_many)
    assert reading.rejects == [(values[0], "ZeroDivisionError in the parser")]
    assert reading.seen == [(1, None)]


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 6), st.integers(1, 6)), max_size=12))
def test_each_offset_is_counted_once_however_batches_overlap(steps):
    counted, hours, reached = {}, Counter(), [0, 0]
    for partition, back, size in steps:
        offsets = range(start := max(0, reached[partition] - back), start + size)
        reached[partition] = max(reached[partition], offsets.stop)
        posts = [(offset, offset % 3) for offset in offsets]
        hours += add_new(counted, [Tally(1, partition, start // 4, offsets[-1] // 4, posts)])
    assert hours == Counter(offset % 3 for end in reached for offset in range(end))


def test_a_topic_that_was_made_again_is_counted_from_its_start():
    counted = {0: (5000, 1000)}
    again = Tally(1, 0, 2000, 2001, [(0, 7), (1, 7)])
    assert add_new(counted, [again, again]) == {7: 2}
