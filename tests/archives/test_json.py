import bz2
import gzip
import json
import lzma
from compression import zstd

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from smokewatch.archives import content
from smokewatch.errors import UserError
from smokewatch.platforms.payloads import MAX_RECORD_BYTES
from smokewatch.records import RawDeletion, Reject
from tests.archives.support import (
    comment,
    forum_post,
    lines,
    old_tweet,
    outline,
    read,
    save,
    skeet,
    toot,
    tweet,
)

A, B = {"id": "1", "text": "a"}, {"id": "2", "text": "b {"}


@pytest.mark.parametrize(
    "text",
    [
        lines([A, B]),
        "\ufeff// mine\n\n" + lines([A, B]).replace("\n", ",\r\n \r\n"),
        lines([A, B]).replace("\n", "\r"),
        lines([A, B]).encode("utf-16"),
        json.dumps([A, B]),
        f"```json\n{json.dumps([A, B], indent=2)}\n```",
        f"[\n{json.dumps(A)},\n{json.dumps(B)},\n]",
        json.dumps(A, indent=2) + json.dumps(B, indent=2),
        json.dumps([A]) + "\n" + json.dumps([B]),
        json.dumps({"count": 2, "posts": [A, B]}),
        json.dumps({"data": [A, B]}, indent=2),
        '{"posts": [\n' + json.dumps(A) + ",\n" + json.dumps(B) + "\n]}",
    ],
)
def test_ways_to_save_the_same_objects(tmp_path, text):
    assert outline(save(tmp_path, text)) == ["a", "b {"]


@pytest.mark.parametrize(
    ("platform", "payload"),
    [
        ("x", {"data": [tweet()], "meta": {"result_count": 1}}),
        ("x", {"data": tweet(), "matching_rules": [{"id": 1, "tag": None}]}),
        ("x", tweet()),
        ("x", {"id": "5", "text": "my vape", "author_id": "7", "author": {"id": "7"}}),
        ("x", {"statuses": [old_tweet()]}),
        ("bluesky", skeet()),
        ("mastodon", [toot()]),
        ("mastodon", {"event": "update", "payload": json.dumps(toot())}),
        ("reddit", comment()),
        ("discourse", {"post": forum_post()}),
        ("plain", {"text": "my vape", "did": "it", "kind": "note", "user": {"name": "ann"}}),
    ],
)
def test_platforms_are_told_by_content(tmp_path, platform, payload):
    (post,) = read(save(tmp_path, json.dumps(payload))).records
    assert (post.platform, post.text) == (platform, "my vape")


def test_a_saved_mastodon_stream(tmp_path):
    stream = (
        f":)\nevent: update\ndata: {json.dumps(toot())}\n\n:thump\nevent: delete\ndata: 111\n\n:"
    )
    post, deletion = read(save(tmp_path, stream)).records
    assert deletion == RawDeletion("mastodon", "post", post.key)


def test_bad_lines_are_rejected_alone(tmp_path):
    bad = ['secret"}', '{"text": "secret', "5", '{"id": "secret"}', '{"text": ["secret"]}']
    bad.append('{"text": "secret", "x": ' + "[" * 100_000 + "]" * 100_000 + "}")
    path = save(tmp_path, "".join(f"{line}\n{json.dumps(A)}\n" for line in bad))
    assert outline(path) == [1, "a", 3, "a", 5, "a", 7, "a", 9, "a", 11, "a"]
    assert "secret" not in repr(read(path).records)


def test_wrappers_that_only_the_decoder_can_follow_are_rejected_alone(tmp_path):
    deep = "[" * 5000 + json.dumps(B) + "]" * 5000
    assert outline(save(tmp_path, f"{json.dumps(A)}\n{deep}\n{json.dumps(A)}\n")) == ["a", 2, "a"]


def test_what_python_writes_is_read(tmp_path):
    text = '{"text": "half \\ud83d", "author": NaN, "date": NaN}\n{"text": NaN}\n'
    batch = read(save(tmp_path, text))
    assert [(post.text, post.author) for post in batch.records] == [("half \ufffd", None)]
    assert batch.skipped == {"empty": 1}


def test_bad_items_of_an_array(tmp_path):
    text = '[{"text": "a"},\n7,\n{"text": oops},\n{"text": "b"},\n{"text": "c'
    assert outline(save(tmp_path, text)) == ["a", 2, 3, "b", 5]


@pytest.mark.parametrize(
    "layout",
    [
        '{"text": "a"}\n{"text": "%s"}\n{"text": "b"}',
        '[{"text": "a"},\n{"text": "%s"},\n{"text": "b"}]',
        'text,id\na,1\n"%s",2\nb,3',
    ],
)
def test_a_vast_record_is_refused_alone(tmp_path, layout):
    before, refused, after = read(
        save(tmp_path, layout % ("x" * (MAX_RECORD_BYTES * 9 // 8)))
    ).records
    assert (before.text, after.text) == ("a", "b")
    assert refused.reason == "the record is larger than 32 MB"


@pytest.mark.parametrize(
    ("data", "message"),
    [(lines([{"words": "a"}]), "--text-column"), (bytes(range(256)) * 9, "not a file of posts")],
)
def test_a_file_without_posts_is_refused_whole(tmp_path, data, message):
    with pytest.raises(UserError, match=message):
        read(save(tmp_path, data))


def reddit_zstd(data):
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return compressor.compress(data) + compressor.flush()


@pytest.mark.parametrize("compress", [gzip.compress, reddit_zstd, bz2.compress, lzma.compress])
def test_compressed_files_whole_and_cut(tmp_path, compress):
    texts = [f"post {number}" for number in range(300)]
    first, second = (
        compress(lines({"text": text} for text in part).encode())
        for part in (texts[:200], texts[200:])
    )
    assert outline(save(tmp_path, first + second)) == texts
    *posts, cut = read(save(tmp_path, first + second[: len(second) // 2])).records
    assert len(posts) >= 200
    assert [post.text for post in posts] == texts[: len(posts)]
    assert (type(cut), cut.line, "cut short" in cut.reason) == (Reject, len(posts) + 1, True)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.text('a{}[]",\\\n/', max_size=8), min_size=1, max_size=6),
    st.integers(4, 60),
    st.sampled_from([None, 1]),
)
def test_where_blocks_end_changes_no_array(tmp_path_factory, texts, block_bytes, indent):
    objects = [{"text": f".{text}.", "more": [{text: text}, 12]} for text in texts]
    path = save(tmp_path_factory.mktemp("blocks"), json.dumps([*objects, 123456], indent=indent))
    last_line = path.read_text(encoding="utf-8").count("\n") or 1
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(content, "BLOCK_BYTES", block_bytes)
        assert outline(path) == [*(each["text"] for each in objects), last_line]
