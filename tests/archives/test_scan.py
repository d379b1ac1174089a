"""The fast path, cursors, processes, folders and pipes."""

import csv
import gzip
import io
import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from smokewatch.archives import ReadOptions, archive, find_archives, inputs, scan
from smokewatch.errors import UserError
from smokewatch.lexicon import load_lexicon
from smokewatch.records import RawPost
from tests.archives.support import (
    ISO,
    UNIX,
    batches,
    comment,
    joined,
    lines,
    old_tweet,
    read,
    save,
    skeet,
    tweet,
)
from tests.support import deny

LEXICON = load_lexicon()
PIECES = [
    "vape",
    "ＶＡＰＥ",
    "va",
    "pe",
    "&#118;ape",
    "&amp;",
    "&#32;",
    "cold",
    "turkey",
    "e\u0301",
]
PIECES += [
    "a fine day",
    "a fine day",
    "a fine day",
    " ",
    " ",
    "\n",
    "\0",
    "[removed]",
    "NULL",
    "🚬",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)
TIMES = [ISO, "2024-03-15 23:59:59", "2024-03-15T00:10:00+05:30", UNIX, UNIX + 3600.5, str(UNIX)]
TIMES += [UNIX * 1000, "1701011200000", "15 March 2024", "1970-01-01", "soon", "", None]
SHAPES = {
    "plain": lambda text, other, time, lang: {"text": text, "date": time, "lang": lang},
    "varied": lambda text, other, time, lang: {"content": other, lang or "text": text},
    "long": lambda text, other, time, lang: {"text": other, "full_text": text, "date": time},
    "titled": lambda text, other, time, lang: {"title": other, "selftext": text, "date": time},
    "forum": lambda text, other, time, lang: {"subreddit": "a", "body": text, "date": time},
    "comment": lambda text, other, time, lang: comment(text, created_utc=time, edited=lang == "es"),
    "thread": lambda text, other, time, lang: comment(None, title=other, selftext=text),
    "sky": lambda text, other, time, lang: skeet(text, langs=lang and [lang]),
    "sky edit": lambda text, other, time, lang: skeet(text, "update" if lang else "delete"),
    "tweet": lambda text, other, time, lang: {"data": tweet(text, lang=lang, created_at=time)},
    "note": lambda text, other, time, lang: tweet(other, lang=lang, note_tweet={"text": text}),
    "old": lambda text, other, time, lang: old_tweet(text, lang=lang),
    "repost": lambda text, other, time, lang: old_tweet(other, retweeted_status=old_tweet(text)),
}


@st.composite
def files(draw):
    shapes = draw(st.lists(st.sampled_from(list(SHAPES)), min_size=1, max_size=2))
    times = st.sampled_from(draw(st.lists(st.sampled_from(TIMES), min_size=1, max_size=2)))
    fields = st.tuples(TEXTS, TEXTS, times, st.sampled_from(["en", "en-GB", "es", "und", None]))
    rows = draw(st.lists(st.tuples(st.sampled_from(shapes), fields), min_size=1, max_size=10))
    records = [SHAPES[shape](*values) for shape, values in rows]
    if set(shapes) <= {"plain", "long", "titled", "forum"} and draw(st.booleans()):
        text = io.StringIO()
        table = csv.DictWriter(text, sorted({name for record in records for name in record}))
        table.writeheader()
        table.writerows(records)
        return text.getvalue()
    return lines(records) + draw(st.sampled_from(["", "\n", "{broken\n"]))


@settings(derandomize=True, max_examples=400, deadline=None)
@given(files(), st.sampled_from([(), ("en",)]))
@example(lines([comment("a fine day"), comment("[removed]"), comment("[deleted]")]), ())
@example(lines([comment(None, title="[deleted by user]", selftext="[removed]")]), ())
@example(lines([comment("a fine day", _meta={"was_deleted_later": True})]), ())
@example("id,subreddit,body\nk1,a,a fine day\nk2,a,[deleted by user]\n", ())
def test_the_scan_finds_exactly_what_the_plain_filter_finds(tmp_path_factory, text, languages):
    path = save(tmp_path_factory.getbasetemp(), text, "scanned")
    everything = read(path, languages=languages)
    kept = [
        record
        for record in everything.records
        if not isinstance(record, RawPost) or record.revision or LEXICON.match(record.text)
    ]
    assert read(path, LEXICON, languages=languages) == replace(everything, records=kept)


@pytest.mark.parametrize(
    "text",
    [
        lines([{"id": 1, "text": "a fine day", "created_at": ISO}] * 5),
        lines([comment("a fine day")] * 5),
        lines([skeet("a fine day")] * 5),
        lines([old_tweet("a fine day")] * 5),
        "id,text\n" + "1,a fine day\n" * 5,
    ],
)
def test_posts_that_do_not_match_are_never_built(tmp_path, monkeypatch, text):
    path = save(tmp_path, text)
    monkeypatch.setattr(scan, "tally", None)
    assert read(path, LEXICON).seen.total() == 5


def numbered(count):
    return [
        {
            "id": number,
            "text": "a fine day" if number % 5 == 1 else "my\nvape",
            "time": UNIX + number,
        }
        for number in range(count)
    ]


LARGE = {
    "lines": lambda: lines(numbered(6000)) + "bad\n",
    "array": lambda: json.dumps([*numbered(6000), "bad"], indent=1),
    "table": lambda: "id,text\n" + '1,"my\nvape"\n\n' * 5000 + "1,2,bad\n",
    "cut": lambda: gzip.compress(lines(numbered(6000)).encode())[:-500],
}


@pytest.mark.parametrize("name", LARGE)
def test_each_cursor_resumes_just_after_its_batch(tmp_path, name):
    path = save(tmp_path, LARGE[name]())
    whole = batches(path, LEXICON)
    assert len(whole) >= 3
    assert max(len(batch.records) for batch in whole) <= 2000
    for place, batch in enumerate(whole):
        assert read(path, LEXICON, batch.cursor) == joined(whole[place + 1 :])


def test_one_record_of_many_posts_is_divided_and_counted_once(tmp_path):
    path = save(tmp_path, json.dumps({"posts": numbered(4500)}))
    parts = batches(path)
    assert [len(part.records) for part in parts] == [2000, 2000, 500]
    assert joined([parts[0], read(path, None, parts[0].cursor)]).seen.total() == 4500


def test_processes_give_the_same_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "PARALLEL_BYTES", 0)
    dated = [{"text": "vape", "date": date} for date in ("03/04/2024", "25/04/2024")]
    path = save(tmp_path, lines(numbered(5000) + dated) + "bad\n")
    assert batches(path, LEXICON, workers=2) == batches(path, LEXICON)


KILLED = """
import multiprocessing, sys
from smokewatch.archives import ReadOptions, archive, find_archives
from smokewatch.lexicon import load_lexicon
archive.PARALLEL_BYTES = 0
batches = find_archives(sys.argv[1:])[0].batches(ReadOptions(), load_lexicon(), workers=2)
next(batches)
print(len(multiprocessing.active_children()), flush=True)
input()
"""


def test_processes_die_with_a_killed_parent(tmp_path):
    command = [sys.executable, "-c", KILLED, str(save(tmp_path, lines(numbered(9000))))]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as parent:
        assert int(parent.stdout.readline()) == 2
        parent.kill()
        # The processes share this pipe, so it ends only when they all have.
        parent.communicate(timeout=120)


def test_a_folder(tmp_path):
    for name in ("b.csv", "a/z.csv", ".git/x", ".hidden", "~$b.xlsx", "a/Thumbs.db"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        save(tmp_path, f"text\n{name}\n", name)
    first, second = find_archives([str(tmp_path)])
    assert (first.name, second.name, second.size) == ("a/z.csv", "b.csv", 11)
    assert first.fingerprint != second.fingerprint
    list(second.batches(ReadOptions()))
    assert second.position == second.size
    with pytest.raises(UserError, match=r"no file or folder .*typo"):
        find_archives([str(tmp_path / "typo")])


def test_a_file_out_of_reach_is_neither_skipped_nor_called_missing(tmp_path, monkeypatch):
    save(tmp_path, "text\na\n", "a.csv")
    locked = save(tmp_path, "text\nb\n", "b.csv")
    deny(monkeypatch, locked)
    for argument in (tmp_path, locked):
        with pytest.raises(UserError, match=r"b\.csv cannot be read: Permission denied"):
            find_archives([str(argument)])


def from_stdin(monkeypatch, binary):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(binary, encoding="utf-8"))
    return find_archives(["-"])[0]


@pytest.mark.parametrize(("opening", "row"), [("", '{"text": "%s"}\n'), ("id,text\n", "1,%s\n")])
def test_a_slow_pipe_is_not_held_back(monkeypatch, opening, row):
    reading, writing = os.pipe()
    with os.fdopen(writing, "wb", buffering=0) as writer:
        stream = from_stdin(monkeypatch, os.fdopen(reading, "rb"))
        writer.write(opening.encode())
        arriving = stream.batches(ReadOptions())
        for text in ("one", "two", "three"):
            writer.write((row % text).encode())
            assert stream.fingerprint
            batch = next(arriving)
            assert ([post.text for post in batch.records], batch.cursor) == ([text], None)
    assert list(arriving) == []


def test_a_stream_settles_its_dates_while_it_remembers_its_beginning(tmp_path, monkeypatch):
    data = ("text,date\n" + f"{'a' * 999},25/04/2024\n" * 3000 + "b,03/04/2024\n").encode()

    def piped():
        return joined(list(from_stdin(monkeypatch, io.BytesIO(data)).batches(ReadOptions())))

    assert piped() == read(save(tmp_path, data))
    monkeypatch.setattr(inputs, "_REPLAY_BYTES", 2**20)
    with pytest.raises(UserError, match="--day-first"):
        piped()
