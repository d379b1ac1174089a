"""`feedback` and `models`, as a user runs them."""

import json
import subprocess
import sys

import pytest

from smokewatch.errors import Unavailable, UserError
from smokewatch.learning import files, upkeep
from smokewatch.learning.rows import correction_of
from smokewatch_services import learn
from smokewatch_services.runner.background import Background
from tests.learning.brands import taught
from tests.support import SECRET_KEY, json_lines, smokewatch

ROW = {"text": "ran out of Quibblor again", "product": "hookah"}


def test_a_spreadsheet_teaches_a_new_folder_until_it_is_rolled_back(tmp_path):
    lines = ["Text,Product,Severity", *(f'"{text}", Oral ,' for text in taught("Zorvex"))]
    lines += ["a text,gum,", "I am going to kill myself tonight. Goodbye,,green"]
    (tmp_path / "labels.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    folder = ("--data-dir", tmp_path / "new")

    said = smokewatch("feedback", "labels.csv", *folder).stdout
    assert "Read 14 rows: 12 learned, 1 refused, 1 rejected." in said
    assert "line 14: product must be one of" in said
    assert "Refused the severity on line 15: Learning never lowers" in said
    post = json.dumps({"text": "need a Zorvex so badly right now"})
    [verdict] = json_lines(smokewatch("classify", "-", *folder, input=post).stdout)
    assert verdict["product"] == "oral"

    assert "Rolled back 12 labels." in smokewatch("models", "rollback", *folder).stdout
    now, undone = json_lines(smokewatch("models", "list", "--json", *folder).stdout)
    assert (undone["name"], undone["undone"]) == (verdict["model_version"], True)
    assert (now["name"], now["current"]) == (now["base"], True)


def test_a_file_without_labels_is_an_error_and_makes_no_folder(tmp_path):
    done = smokewatch("feedback", "-", "--data-dir", "new", input='{"text": "hello"}', status=1)
    assert "Give at least one of: category" in done.stdout
    assert not (tmp_path / "new").exists()


def test_an_idle_learner_and_a_replica_import_no_river(monitor):
    monitor.teach([ROW["text"]], product="hookah")
    script = (
        "import sys\n"
        "from smokewatch.settings.root import Settings\n"
        "from smokewatch.work import Context\n"
        "from smokewatch.current_model import CurrentModel\n"
        "from smokewatch_services import learn\n"
        "context = Context(Settings(data_dir=sys.argv[1]))\n"
        "learn.build(context).jobs[0].run()\n"
        "assert CurrentModel(context).version.endswith('+1')\n"
        "assert not {'river', 'scipy', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, monitor.context.settings.data_dir], check=True)


def test_against_a_cluster_the_command_waits_for_its_learner(make_context, postgres, monkeypatch):
    cluster = {"database_url": postgres.new_database(), "secret_key": SECRET_KEY}
    context = make_context(**cluster, kafka={"servers": "unused.invalid:9092"}, threads=1)
    with monkeypatch.context() as hurried, pytest.raises(Unavailable, match="No learner"):
        hurried.setattr(upkeep, "PATIENCE_SECONDS", 0)
        files.learn_rows(context, [(1, ROW)])

    background = Background(context)
    background.start([learn.build(context)])
    try:
        outcome = files.learn_rows(context, [(1, ROW | {"product": "oral"}), (2, ROW)])
    finally:
        background.stop()
    assert (outcome.learned, outcome.model_version[-2:]) == (1, "+1")
    assert [(one.line, one.head) for one in outcome.problems] == [(1, "product")]


def test_a_file_past_the_limit_stores_nothing(monitor, monkeypatch):
    monkeypatch.setattr(files, "MAX_ROWS", 2)
    with pytest.raises(UserError, match="more than 2 rows"):
        files.learn_rows(monitor.context, [(line, ROW) for line in range(3)])
    assert monitor.report().corrections["waiting"] == 0


@pytest.mark.parametrize(
    ("row", "id_", "labels"),
    [
        ({"id": 7, "Product": "Cessation aid", "status": None}, "7", {"product": "cessation_aid"}),
        ({"id": "7", "product": "none", "category": float("nan")}, "7", {"product": "none"}),
        (
            {"type": "correction", "id": "7", "labels": {"status": "never"}},
            "7",
            {"status": "never"},
        ),
        ({"id": "7", "key": "row:ab", "status": "unknown"}, "row:ab", {"status": "unknown"}),
    ],
)
def test_rows_are_read_as_people_and_programs_write_them(row, id_, labels):
    correction = correction_of(row)
    assert (correction.id, correction.labels) == (id_, labels)
