"""Every export, in every format, and the commands."""

import csv
import io
from typing import get_args

import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from smokewatch.analytics.filters import Filters
from smokewatch.analytics.upkeep import catch_up
from smokewatch.archives.inputs import FileInput
from smokewatch.errors import UserError
from smokewatch.exports.formats import WRITERS
from smokewatch.exports.tables import EXPORTS, Request, export
from smokewatch.history.keeper import HistoryKeeper
from smokewatch.records import Reject
from smokewatch.store.sources import begin_pass, save_rejects
from smokewatch_services.cli import app
from smokewatch_services.cli.commands.export import What
from tests.analytics.streams import claim, day, posts, steady
from tests.support import classified, json_lines, smokewatch, store

FORMULA = '=HYPERLINK("x");@a, "vape"\nçà 🚬'


def fill(context):
    store(
        context,
        *steady([*range(5), *range(7, 14)], 12),
        *posts(14, 9, "zorbix hookah", product="hookah", claims=[claim()], lexicon_version="2"),
        *(classified(f"f{n}", 1, text=FORMULA, author="x", status="current") for n in (1, 2)),
        classified("quit", 330, author="x", status="former"),
        classified("quit again", 331, author="x", status="former"),
        classified("private", None, text="confidential", private=True, severity="crisis"),
    )
    with context.store.write() as db:
        save_rejects(db, "test", [Reject(3, "no text")])
    HistoryKeeper(context.settings, context.store, context.now).catch_up()
    catch_up(context)
    return context


def written(context, name, form="jsonl", moderator=True, **filters):
    out = io.BytesIO()
    with context.store.read() as db:
        request = Request(Filters(**filters), context, moderator=moderator)
        WRITERS[form](export(db, name, request), out)
    return out.getvalue()


def rows(*arguments, **options):
    return json_lines(written(*arguments, **options).decode())


def test_every_export_gives_the_same_table_in_each_format_and_heeds_filters(make_sql_context):
    context = fill(make_sql_context())
    assert set(get_args(What)) == set(EXPORTS)
    for name, kind in EXPORTS.items():
        lines = rows(context, name)
        text = written(context, name, "csv").decode("utf-8-sig")
        cells = list(csv.DictReader(io.StringIO(text, newline="")))
        table = pq.read_table(io.BytesIO(written(context, name, "parquet")))
        assert len(lines) == len(cells) == table.num_rows > 0, name
        assert list(lines[0]) == list(cells[0]) == table.column_names, name
        assert not any(c.startswith(("=", "@")) for row in cells for c in row.values()), name
        if "topic" in kind.takes:
            assert not rows(context, name, topic="juul", distinct=True), name
            assert not rows(context, name, product="cigar", source="test"), name
        if "start" in kind.takes:
            assert not rows(context, name, start=day(15)), name
            assert not rows(context, name, end=day(-1)), name

    counts = rows(context, "counts")
    assert (counts[0]["posts"], counts[0]["distinct"], counts[0]["seen"]) == (14, 13, None)
    assert [row["lexicon_version"] for row in counts[-2:]] == ["2", "lexicon-1"]
    assert (counts[-1]["day"], counts[-1]["model_version"]) == (None, "model-1")
    assert {alert["kind"] for alert in rows(context, "alerts", product="hookah")} == {"spike"}
    assert FORMULA in [post["text"] for post in rows(context, "posts")]


def test_an_analysts_downloads_hold_no_private_text_severity_or_author(make_context):
    context = fill(make_context())
    for name in EXPORTS:
        if name in ("alerts", "authors", "features", "dead-letters"):
            with pytest.raises(UserError, match="moderator"):
                written(context, name, moderator=False)
        else:
            data = written(context, name, moderator=False)
            assert not any(word in data for word in (b"confidential", b"severity", b'"author"'))


@pytest.mark.parametrize(
    "given",
    [
        {"start": "01/02/2026"},
        {"end": "86400"},
        {"product": "gum"},
        {"source": "a\0"},
        {"start": "2026-03-02", "end": "2026-03-01"},
    ],
)
def test_a_bad_filter_is_named(given):
    with pytest.raises(UserError, match=next(iter(given))):
        Filters.parse(given)


def test_the_commands(make_context, tmp_path):
    folder = ["--data-dir", str(fill(make_context()).settings.data_dir)]

    def run(command):
        return CliRunner().invoke(app, [*command.split(), *folder], catch_exceptions=False).stdout

    assert "holds 9 stored" in run("topics add new zorbix")
    smokewatch("export", "signals", "--topic", "new", "-o", "out.csv", *folder)
    assert f'"{day(14)}","topic:new",9,' in (tmp_path / "out.csv").read_text("utf-8-sig")
    assert "new\t9\tzorbix" in run("topics list")
    assert run("terms list").startswith("zorbix: 9 posts on")
    run("terms accept zorbix")
    assert run("terms decisions").startswith("zorbix\taccepted")
    assert not run("export terms")
    with pytest.raises(UserError, match="sources are: test"):
        run("export counts --source x")
    with pytest.raises(UserError, match="--by"):
        run("export posts --by topic")


def test_names_may_be_typed_as_a_page_shows_them():
    typed = Filters.parse({"category": "Other drug", "product": "Vape", "topic": "Elf Bar"})
    assert typed.labels == ["category:other_drug", "product:vape", "topic:elf-bar"]


def test_a_slip_in_a_command_is_named_and_writes_nothing(make_context, tmp_path):
    context = fill(make_context())
    archive = tmp_path / "posts.csv"
    archive.write_bytes(b"text\nmy only copy\n")
    with context.store.write() as db:
        begin_pass(db, "posts.csv", None, FileInput(archive).fingerprint)

    def run(command, folder=context.settings.data_dir):
        arguments = [*command.split(), "--data-dir", str(folder)]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    for command, message in {
        "export counts -o counts.xlsx": r"\.csv",
        "report -o report.pdf": r"\.html",
        "export posts -o posts.csv": "is an archive",
        "export posts -o missing/posts.csv": "cannot be written",
        "export posts --series product:hooka": "No series",
    }.items():
        with pytest.raises(UserError, match=message):
            run(command)
    with pytest.raises(UserError, match="--data-dir"):
        run("topics add new zorbix", "mistyped")
    assert list(tmp_path.iterdir()) == [archive]
    assert archive.read_bytes() == b"text\nmy only copy\n"

    for series in ("product:hookah", "claim:vaping/CAUSE/cough"):
        assert len(json_lines(run(f"export posts --series {series}"))) == 9
    for _ in range(2):  # an earlier export may be replaced
        run("export counts -o counts.csv")
