"""The embedded monitor, through its command line and with the bundled model."""

import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from datetime import timedelta

import pytest

import smokewatch as library
from tests.servers.base import wait_for
from tests.support import SMOKEWATCH, START, export, json_lines, smokewatch, write_posts

CRISIS = "nicotine is all I have left. I have decided to end my life tonight"
FORMER = "I quit smoking cigarettes six years ago and never looked back"
CURRENT = "smoking a cigarette on my porch right now, I love my morning cigs"
AMBER = "I feel so depressed and anxious since I stopped vaping, crying all day, please help me"
ORDINARY = "lovely walk by the river today"
EXPORTS = ("posts", "alerts", "authors", "counts")


def row(id_, text, author="someone", hours=0):
    at = (START + timedelta(hours=hours)).isoformat()
    return {"id": str(id_), "text": text, "author": author, "created_at": at}


STORY = [
    row(1, FORMER, "relapser"),
    row(2, AMBER, "struggler", 1),
    row(3, ORDINARY, hours=2),
    row(4, AMBER + " please", "struggler", 20),
    row(5, CRISIS, "unsafe_user", 30),
    row(6, AMBER + " someone", "struggler", 40),
    row(7, CURRENT, "relapser", 45),
    *(row(number, f"{ORDINARY} {number}", hours=3) for number in range(8, 20)),
]


def run(*arguments, data="data", **options):
    done = smokewatch("run", *arguments, "--data-dir", data, "--json", **options)
    return json_lines(done.stdout)[0]


def totals(summary):
    return [summary[name] for name in ("read", "matched", "rejected", "duplicates", "alerts")]


def everything(data):
    return {what: export(what, data) for what in EXPORTS}


@pytest.fixture
def story(tmp_path, monkeypatch):
    monkeypatch.setenv("SMOKEWATCH_SECRET_KEY", "the same pseudonyms in every store of a test")
    return write_posts(tmp_path / "story.jsonl", STORY)


def test_a_file_goes_through_filter_model_history_and_alerts(story):
    assert totals(run(story)) == [19, 6, 0, 0, 3]
    stored = everything("data")
    assert [post["id"] for post in stored["posts"]] == ["1", "2", "4", "5", "6", "7"]
    assert [(alert["kind"], alert["post_id"]) for alert in stored["alerts"]] == [
        ("severity", "5"),
        ("escalation", "6"),
        ("relapse", "7"),
    ]
    assert "end my life" in stored["alerts"][0]["passage"]
    authors = {author["author"]: author for author in stored["authors"]}
    relapser = authors[stored["posts"][0]["author"]]
    assert (relapser["status"], relapser["posts"]) == ("current", 2)
    assert {(count["day"], count["seen"]) for count in stored["counts"]} == {
        ("2026-03-02", 16),
        ("2026-03-03", 3),
    }

    assert totals(run(story)) == [19, 6, 0, 6, 0]
    assert everything("data") == stored
    write_posts(story, STORY[::-1])
    run(story, data="reversed")
    assert everything("reversed") == stored


def test_a_run_that_is_killed_resumes_to_the_same_result(story, tmp_path):
    texts = [FORMER, AMBER, CURRENT, AMBER, ORDINARY, CRISIS, ORDINARY]
    rows = [row(n, texts[n % 7], f"author{n % 400}", (n * 37) % 2000) for n in range(8000)]
    write_posts(story, rows)
    clean = run(story, data="clean")

    def stored():
        address = (tmp_path / "data" / "smokewatch.db").as_uri() + "?mode=ro"
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(address, uri=True)) as db:
            return db.execute("SELECT cursor FROM sources WHERE cursor IS NOT NULL").fetchone()

    with subprocess.Popen([*SMOKEWATCH, "run", story, "--data-dir", "data"]) as process:
        wait_for(stored, "the first checkpoint")
        process.kill()
    resumed = run(story)
    assert resumed["sources"][0]["resumed"]
    assert totals(resumed)[:3] == totals(clean)[:3]
    assert everything("data") == everything("clean")


def test_a_bad_record_is_a_dead_letter_and_stops_nothing(story):
    lines = story.read_text(encoding="utf-8").splitlines(keepends=True)
    story.write_text("".join([*lines[:2], '{"text": "my vape\n', *lines[2:]]), encoding="utf-8")
    for _ in range(2):
        assert totals(run(story))[:3] == [19, 6, 1]
    [letter] = export("dead-letters", "data")
    assert (letter["source"], letter["line"]) == ("story.jsonl", 3)
    assert "JSON" in letter["reason"]


def test_the_summary_is_readable_and_the_filter_can_be_turned_off(story):
    summary = smokewatch("run", story, "--no-filter").stdout
    assert "matched    19" in summary
    assert "2026-03-02 to 2026-03-03" in summary
    assert "kept under pseudonyms" in summary


def test_a_copy_is_the_same_source_and_a_namesake_is_another(story, tmp_path):
    (tmp_path / "other").mkdir()
    copy = write_posts(tmp_path / "copy.jsonl", STORY)
    namesake = write_posts(tmp_path / "other" / "story.jsonl", [row(1, CURRENT)])
    names = [source["name"] for source in run(story, copy, namesake)["sources"]]
    assert names == ["story.jsonl", "story.jsonl", "story.jsonl-2"]
    seen = {count["source"]: count["seen"] for count in export("counts", "data")}
    assert seen == {"story.jsonl": 3, "story.jsonl-2": None}  # the second is all tobacco posts


@pytest.mark.parametrize(
    ("flag", "value", "left"),
    [("--author", "Unsafe_User", 5), ("--post", "5", 5), ("--source", "story.jsonl", 0)],
)
def test_forget_leaves_no_trace_even_after_a_replay(story, tmp_path, flag, value, left):
    run(story)
    smokewatch("forget", flag, value, "--data-dir", "data")
    for file in (tmp_path / "data").iterdir():
        assert b"end my life" not in file.read_bytes()
        assert b"unsafe_user" not in file.read_bytes()
    run(story)
    stored = everything("data")
    assert len(stored["posts"]) == sum(author["posts"] for author in stored["authors"]) == left
    assert sum(count["posts"] for count in stored["counts"]) == left
    assert "5" not in [alert["post_id"] for alert in stored["alerts"]]


def test_forgetting_a_post_withdraws_what_followed_from_it(story):
    run(story)
    smokewatch("forget", "--post", "2", "--data-dir", "data")
    assert [alert["kind"] for alert in export("alerts", "data")] == ["severity", "relapse"]


def test_classify_prints_every_post_in_order_and_stores_nothing(story, tmp_path):
    piped = smokewatch("classify", "-", "--explain", input=story.read_text(encoding="utf-8"))
    results = json_lines(piped.stdout)
    assert [result["id"] for result in results] == [post["id"] for post in STORY]
    assert (results[0]["status"], results[2]["matched_terms"]) == ("former", [])
    assert all(
        result["passage"] in post["text"] for result, post in zip(results, STORY, strict=True)
    )
    assert list(tmp_path.iterdir()) == [story]

    for result, verdict in zip(results, library.classify(p["text"] for p in STORY), strict=True):
        assert result["matched_terms"] == verdict.matched_terms
        assert (result["severity"], result["confidence"]) == (verdict.severity, verdict.confidence)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["run", "missing.csv"], 1, "missing.csv"),
        (["run", "story.jsonl", "--data-dir", "story.jsonl"], 1, "story.jsonl"),
        (["classify", "story.jsonl", "--model", "nowhere"], 1, "nowhere"),
        (["export", "posts", "--data-dir", "mistyped"], 1, "mistyped"),
        (["forget"], 2, "--author"),
    ],
)
def test_a_mistake_is_named(story, arguments, status, cause):
    assert cause in smokewatch(*arguments, status=status).stderr


def test_help_imports_no_heavy_library():
    script = "import sys, smokewatch_services.cli; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert not {"numpy", "sqlalchemy", "pydantic", "onnxruntime"} & set(modules.split())


def test_a_run_closes_what_it_opens_and_uses_nothing_deprecated(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONWARNINGS", "default")
    posts = write_posts(tmp_path / "posts.jsonl", STORY)
    for command in (("run", posts), ("export", "posts")):
        assert "Warning" not in smokewatch(*command).stderr
