"""Archives that are read again, in another way or out of order."""

import json
from pathlib import Path

import pytest
from sqlalchemy import select

from smokewatch import forgetting
from smokewatch.archives import ReadOptions, find_archives
from smokewatch.current_lexicon import CurrentLexicon
from smokewatch.errors import UserError
from smokewatch.store import schema
from smokewatch_services.ingest.files import import_archive
from smokewatch_services.runner.monitor import open_monitor
from smokewatch_services.runner.workers import PIPELINE
from tests.support import START, smokewatch, write_posts

DAY = 86_400
T0 = int(START.timestamp())


@pytest.fixture
def context(make_context):
    return make_context()


@pytest.fixture
def monitor(context):
    with open_monitor(context, PIPELINE) as opened:
        yield opened


@pytest.fixture
def begin(context, monitor):
    def begin(path, name=None, unfiltered=False, private=False, **options):
        [archive] = find_archives([str(path)])
        flags = {"name": name, "unfiltered": unfiltered, "private": private, "workers": 1}
        lexicon = CurrentLexicon(context)
        return import_archive(context, archive, ReadOptions(**options), lexicon, **flags)

    return begin


@pytest.fixture
def read(begin, monitor):
    def read(path, **options):
        *_, summary = begin(path, **options)
        monitor.settle()
        return summary

    return read


@pytest.fixture
def stored(context):
    def stored(column):
        with context.store.read() as db:
            return sorted(db.scalars(select(column)))

    return stored


def file(name, *rows):
    return write_posts(Path(name), rows)


def comment(body, **fields):
    return {"id": "c1", "subreddit": "s", "author": "a", "created_utc": T0, "body": body} | fields


def test_an_edit_that_missed_the_filter_can_pass_a_wider_one(read, stored):
    read(file("old.jsonl", comment("my vape")))
    edited = file("new.jsonl", comment("good night all", edited=T0 + 60))
    read(edited)
    assert stored(schema.posts.c.text) == []
    read(edited, unfiltered=True)
    assert stored(schema.posts.c.text) == ["good night all"]


def test_a_later_dump_removes_what_was_deleted_and_marks_nothing_else(read, stored):
    others = [comment("[deleted]", id="c2"), comment("a nice day", id="c3", edited=T0 + 1)]
    read(file("old.jsonl", comment("my vape"), *others))
    assert (stored(schema.posts.c.id), stored(schema.tombstones.c.mark)) == (["c1"], [])
    assert read(file("new.jsonl", comment("[deleted]"))).deletions == 1
    assert stored(schema.posts.c.id) == []


def test_an_account_that_came_back_keeps_its_later_posts(read, stored):
    def event(day, **fields):
        return {"did": "did:plc:a", "time_us": (T0 + day * DAY) * 10**6} | fields

    def post(day):
        commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": str(day)}
        return event(day, kind="commit", commit=commit | {"record": {"text": f"vape {day}"}})

    gone = event(1, kind="account", account={"active": False, "status": "deactivated"})
    read(file("stream.jsonl", post(0), gone, post(2)))
    assert stored(schema.posts.c.text) == ["vape 2"]


def test_corrected_flags_replace_the_rows_and_forget_still_holds(context, read, stored):
    path = Path("a.csv")
    rows = "1,01/02/2026,my vape\n2,03/02/2026,my cigar\n3,02/02/2026,my hookah\n"
    path.write_text(f"id,date,text\n{rows}", encoding="utf-8")
    read(path, day_first=False)
    forgetting.forget_post(context, "1")
    assert read(path, day_first=True).barred == 1
    assert [str(day) for day in stored(schema.posts.c.day)] == ["2026-02-02", "2026-02-03"]


def test_a_second_reading_can_make_posts_private(read, stored):
    path = file("forum.jsonl", {"text": "my vape"})
    read(path)
    read(path, private=True)
    read(path)
    assert stored(schema.posts.c.private) == stored(schema.metadata.tables["entries"].c.private)
    assert stored(schema.posts.c.private) == [True]


def test_of_two_runs_at_once_the_later_counts_alone(begin, read, stored):
    path = file("a.jsonl", *({"text": f"day {n}", "created_at": T0} for n in range(10)))
    first = begin(path)
    next(first)
    read(path)
    with pytest.raises(UserError, match="another run"):
        list(first)
    assert stored(schema.seen.c.posts) == [10]


def test_an_overwritten_file_with_a_new_name_is_a_new_source(read):
    assert read(file("export.jsonl", {"text": "vape one"}), name="mon").name == "mon"
    assert read(file("export.jsonl", {"text": "vape two"}), name="tue").name == "tue"


def test_one_account_makes_no_spike_though_no_author_is_kept(read, stored):
    def comments(name, authors):
        usual = [
            comment(
                f"my vape {day} {n}", id=f"u{day}x{n}", author=f"u{n}", created_utc=T0 + day * DAY
            )
            for day in range(15)
            for n in range(3)
        ]
        late = T0 + 14 * DAY
        flood = [
            comment(f"hookah night number {n}", id=f"{name}{n}", author=author, created_utc=late)
            for n, author in enumerate(authors)
        ]
        return file("dump.jsonl", *usual, *flood)

    read(comments("a", ["one"] * 20))
    assert set(stored(schema.posts.c.author.is_(None))) == {True}
    assert "spike" not in stored(schema.alerts.c.kind)
    read(comments("b", [f"many{n}" for n in range(20)]))
    assert "spike" in stored(schema.alerts.c.kind)


def test_a_folder_is_read_without_the_store_in_it_and_past_a_stray_file(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    file("烟.jsonl", {"text": "my vape"})
    for _ in range(2):
        assert "matched    1" in smokewatch("run", ".").stdout
    assert "too little history" in smokewatch("export", "signals").stderr

    Path("notes").mkdir()
    Path("notes/README.txt").write_text("What these files are.\n", encoding="utf-8")
    file("notes/posts.jsonl", {"text": "my vape"})
    assert json.loads(smokewatch("classify", "notes", status=1).stdout)["product"] == "vape"
