"""Corrections, versions and replicas, on both databases where SQL matters."""

import shutil
from contextlib import contextmanager
from datetime import timedelta

import pytest
from prometheus_client import REGISTRY
from sqlalchemy import select

from smokewatch.current_model import CurrentModel
from smokewatch.errors import Unavailable, UserError
from smokewatch.events import Correction, Topic
from smokewatch.forgetting import forget_post
from smokewatch.learning import tracking
from smokewatch.learning.corrections import BARRED, submit
from smokewatch.learning.learner import Learner
from smokewatch.learning.terms import codes_of
from smokewatch.learning.upkeep import Upkeep
from smokewatch.models.encoder import BUNDLED, CALIBRATION
from smokewatch.store import posts
from smokewatch.store.database import Store
from smokewatch.store.learning_schema import examples, model_versions
from smokewatch_services import learn
from tests.learning.brands import taught
from tests.support import START, classified, store

TEXT = "ran out of Quibblor again"


def stored(context, key):
    with context.store.read() as db:
        return posts.load(db, [key])[key]


def column(context, wanted):
    with context.store.read() as db:
        return [value for value in db.scalars(select(wanted)) if value is not None]


def test_a_repeat_adds_nothing_and_a_later_label_replaces(sql_monitor):
    monitor = sql_monitor
    store(monitor.context, classified(1, text=TEXT))
    for product in ("oral", "oral", "cigar"):
        submit(monitor.context, [Correction(id="1", labels={"product": product})])
        assert stored(monitor.context, "row:1").product == product
        monitor.learner.run()
        assert monitor.labels([TEXT])[0].product == product
    report = monitor.report()
    assert [(one.number, one.labels) for one in report.versions] == [(2, 1), (1, 1)]
    assert (report.corrections["learned"], report.corrections["replaced"]) == (1, 1)

    monitor.roll_back()
    assert monitor.labels([TEXT])[0].product == "oral"
    monitor.roll_back()
    assert monitor.report().versions[0].name == monitor.classifier.version
    assert column(monitor.context, examples.c.text) == []
    with pytest.raises(UserError, match="nothing to roll back"):
        monitor.roll_back()
    with pytest.raises(UserError, match="no such version"):
        monitor.roll_back("2")
    monitor.teach([TEXT], product="cigar")
    assert monitor.labels([TEXT])[0].product == "cigar"


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (Correction(text="a", labels={"product": "gum"}), "product must be one of"),
        (Correction(text="a", labels={"product": "vape", "category": "unrelated"}), "contradict"),
        (Correction(id="2", labels={"product": "vape"}), "No stored post"),
        (Correction(text=" ", labels={"product": "vape"}), "Give a text"),
    ],
)
def test_one_bad_correction_stops_a_submission_but_not_a_topic(monitor, bad, message):
    store(monitor.context, classified(1))
    both = [Correction(id="1", labels={"product": "oral"}), bad]
    with pytest.raises(UserError, match=message):
        submit(monitor.context, both)
    assert stored(monitor.context, "row:1").product == "vape"

    [(topic, letter)] = learn.build(monitor.context).stage(both)
    assert topic == Topic.DEAD_LETTERS
    assert message in letter.reason
    assert monitor.report().corrections["waiting"] == 1


def test_a_row_number_beside_another_text_relabels_no_post(monitor):
    store(monitor.context, classified(1))
    submit(monitor.context, [Correction(id="1", text=TEXT, labels={"product": "oral"})])
    assert stored(monitor.context, "row:1").product == "vape"
    assert column(monitor.context, examples.c.text) == [TEXT]


def test_reddit_posts_are_relabelled_and_never_learned(sql_monitor):
    store(sql_monitor.context, classified(1, text=TEXT, platform="reddit"))
    submit(sql_monitor.context, [Correction(id="1", labels={"product": "oral"})])
    sql_monitor.teach([TEXT], product="oral")
    report = sql_monitor.report()
    assert stored(sql_monitor.context, "row:1").product == "oral"
    assert [(one.reason, one.labels) for one in report.refusals] == [(BARRED, 2)]
    assert report.versions == column(sql_monitor.context, examples.c.text) == []


@pytest.mark.parametrize("subject", [{"id": "1"}, {"text": TEXT}])
def test_forgetting_a_post_leaves_the_model_as_if_it_was_never_taught(sql_monitor, subject):
    monitor, context = sql_monitor, sql_monitor.context
    monitor.teach(taught("Zorvex")[:3], product="oral")
    before = monitor.weights().to_bytes()
    store(context, classified(1, text=TEXT))
    submit(context, [Correction(**subject, labels={"product": "cigar"})])
    monitor.learner.run()
    code = codes_of(["quibblor"]).tobytes()
    assert code in column(context, model_versions.c.weights)[0]

    forget_post(context, "1")
    monitor.learner.run()
    [weights] = column(context, model_versions.c.weights)
    assert code not in weights
    assert weights == before
    assert TEXT not in column(context, examples.c.text)
    assert monitor.report().versions[0].cause == "forgetting"


def test_a_post_forgotten_while_it_is_being_learned_is_not_published(monitor, monkeypatch):
    store(monitor.context, classified(1, text=TEXT))
    submit(monitor.context, [Correction(id="1", labels={"product": "cigar"})])
    learn_it = Learner._learn

    def overtaken(self, snapshot):
        outcome = learn_it(self, snapshot)
        forget_post(monitor.context, "1")
        return outcome

    monkeypatch.setattr(Learner, "_learn", overtaken)
    monitor.learner.run()
    assert monitor.report().versions == []


def test_live_accuracy_judges_the_models_own_labels_on_the_sample_alone(sql_monitor):
    context = sql_monitor.context
    store(context, *map(classified, range(5)))
    for id_, product in [("0", "vape"), ("1", "vape"), ("2", "oral"), ("3", "oral"), ("3", "oral")]:
        submit(context, [Correction(id=id_, labels={"product": product})], sampled=True)
    submit(context, [Correction(id="4", labels={"product": "oral"})])
    [accuracy] = sql_monitor.report().accuracy
    assert (accuracy.head, accuracy.posts, accuracy.value) == ("product", 4, 0.5)
    assert (accuracy.low, accuracy.high) == pytest.approx((0.15, 0.85), abs=0.001)
    submit(context, [Correction(id="3", labels={"product": "vape"})])
    assert sql_monitor.report().accuracy[0].value == 0.75


def test_prequential_accuracy_is_scored_before_learning(monitor):
    monitor.teach(taught("Zorvex")[:8], product="hookah")
    [first] = monitor.report().progress
    monitor.teach(taught("Zorvex")[8:], product="hookah")
    [second] = monitor.report().progress
    assert first.accuracy < 0.5 and first.accuracy < second.accuracy
    Upkeep(monitor.context).run()
    gauge = REGISTRY.get_sample_value("smokewatch_prequential_accuracy", {"head": "product"})
    assert gauge == second.recent


def test_a_fall_in_accuracy_is_a_drift():
    def stream(right):
        return [
            ("vape", "vape" if r else "oral", START + timedelta(n)) for n, r in enumerate(right)
        ]

    assert tracking.measure("product", stream([True] * 600)).drifts == 0
    fallen = tracking.measure("product", stream([True] * 300 + [False] * 300))
    assert (fallen.accuracy, fallen.recent) == (0.5, 0)
    assert fallen.drifted_at > START + timedelta(300)


def test_a_replica_follows_and_outlasts_an_outage(monitor, monkeypatch):
    @contextmanager
    def down(self):
        raise Unavailable("The database is unavailable.")
        yield

    with monkeypatch.context() as outage:
        outage.setattr(Store, "read", down)
        model = CurrentModel(monitor.context)
    [job] = model.jobs
    job.run()
    assert model.classify([TEXT]) == monitor.classifier.classify([TEXT])

    monitor.teach([TEXT], product="hookah")
    job.run()
    monkeypatch.setattr(Store, "read", down)
    with pytest.raises(Unavailable):
        job.run()
    [verdict] = model.classify([TEXT])
    assert (verdict.product, verdict.model_version) == ("hookah", f"{monitor.classifier.version}+1")


def test_another_bundled_model_gets_its_own_replay(monitor, make_context, tmp_path):
    monitor.teach([TEXT], product="hookah")
    folder = shutil.copytree(BUNDLED, tmp_path / "model")
    (folder / CALIBRATION).write_bytes((folder / CALIBRATION).read_bytes() + b" ")
    upgraded = make_context(data_dir=monitor.context.settings.data_dir, model=folder, threads=1)
    model = CurrentModel(upgraded)
    assert "+" not in model.version
    assert model.classify([TEXT])[0].product != "hookah"

    Upkeep(upgraded).run()
    model.poll()
    assert model.classify([TEXT])[0].product == "hookah"
    assert model.version.endswith("+2") and not model.version.startswith(monitor.classifier.version)
