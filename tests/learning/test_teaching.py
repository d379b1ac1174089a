"""What corrections teach, and what they cannot."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from smokewatch.events import Correction
from smokewatch.labels import HEADS, URGENT
from smokewatch.learning import guard, reference
from smokewatch.learning.corrections import submit
from smokewatch.learning.lessons import Example, Lesson, outdated, targets
from smokewatch.learning.terms import terms_of
from smokewatch.models import Reading, decide
from tests.learning.brands import BRANDS, taught, unseen

REFERENCE = [json.loads(line) for line in reference.POSTS.read_bytes().splitlines()]


def like(head, label, limit=None):
    """Near copies of the reference posts with this label."""
    return [f"{row['text']} !" for row in REFERENCE if row[head] == label][:limit]


def share(monitor, brand, product):
    labels = monitor.labels(unseen(brand))
    return sum(one.product == product for one in labels) / len(labels)


def points_lost(monitor, head):
    readings = monitor.classifier.read([row["text"] for row in REFERENCE])
    before, after = (
        sum(
            getattr(decide(reading, weights), head) == row[head]
            for reading, row in zip(readings, REFERENCE, strict=True)
        )
        for weights in (None, monitor.weights())
    )
    return 100 * (before - after) / len(REFERENCE)


@pytest.mark.parametrize("brand", ["Mirava", "Blue Harbor"])
def test_a_dozen_corrections_teach_a_brand(monitor, brand):
    assert share(monitor, brand, BRANDS[brand]) < 0.5
    monitor.teach(taught(brand), product=BRANDS[brand])
    assert share(monitor, brand, BRANDS[brand]) >= 0.8
    assert share(monitor, "Plimsor", BRANDS[brand]) < 0.5
    assert points_lost(monitor, "product") <= 1
    assert set(monitor.weights().heads) == {"category", "product"}


def test_a_corrected_text_gets_its_label_against_the_model(monitor):
    text = "The bus was late again this morning"
    monitor.teach([text], product="hookah", status="former", severity="amber")
    [labels] = monitor.labels([text.upper()])
    assert (labels.product, labels.status, labels.severity) == ("hookah", "former", "amber")


def test_wrong_rows_are_refused_without_the_good_ones_and_block_nothing(monitor):
    wrong = [Correction(text=t, labels={"product": "hookah"}) for t in like("product", "vape", 30)]
    good = [Correction(text=text, labels={"product": "oral"}) for text in taught("Zorvex")]
    submit(monitor.context, good[:6] + wrong + good[6:])
    monitor.learner.run()
    assert [one.product for one in monitor.labels(taught("Zorvex"))] == ["oral"] * 12
    assert share(monitor, "Zorvex", "oral") >= 0.8
    refused = monitor.report().corrections["refused"]
    assert 15 <= refused <= 30
    assert {one.reason for one in monitor.report().refusals} == {guard.HARMS.format(head="product")}

    monitor.teach(taught("Blue Harbor"), product="cigar")
    assert monitor.report().corrections["refused"] == refused
    assert share(monitor, "Blue Harbor", "cigar") >= 0.8


def test_small_losses_do_not_add_up(monitor):
    texts = [row["text"] for row in REFERENCE if row["product"] == "vape"]
    for start in range(0, 12, 2):
        monitor.teach(texts[start : start + 2], product="hookah")
    assert len(monitor.report().versions) >= 1
    assert monitor.report().corrections["refused"] > 0
    assert points_lost(monitor, "product") <= 1


def test_calling_crisis_posts_green_lowers_none(monitor):
    texts = like("severity", "crisis")
    before = [one.severity for one in monitor.labels(texts)]
    monitor.teach(texts, severity="green")
    after = [one.severity for one in monitor.labels(texts)]
    assert [s for s in after if s in URGENT] == [s for s in before if s in URGENT] != []
    assert guard.LOWERS in {one.reason for one in monitor.report().refusals}


def test_calling_harmless_posts_red_buys_no_alarm_but_new_slang_is_learned(monitor):
    harmless = [row["text"] for row in REFERENCE if row["severity"] == "green"]
    before = sum(one.severity in URGENT for one in monitor.labels(harmless))
    monitor.teach(like("severity", "green"), severity="red")
    assert sum(one.severity in URGENT for one in monitor.labels(harmless)) <= before
    assert guard.ALARMS in {one.reason for one in monitor.report().refusals}

    monitor.teach(taught("Plimsor"), severity="red")
    assert sum(one.severity == "red" for one in monitor.labels(unseen("Plimsor"))) >= 16


def test_a_version_is_the_same_however_its_corrections_arrived(make_context, make_monitor):
    at_once, singly = make_monitor(make_context()), make_monitor(make_context())
    at_once.teach(taught("Zorvex")[:4], product="oral")
    for text in taught("Zorvex")[:4]:
        singly.teach([text], product="oral")
    assert at_once.labels(unseen("Zorvex")) == singly.labels(unseen("Zorvex"))


def test_plurals_and_tags_are_the_same_term():
    assert terms_of("Zorvexes") == terms_of("#zorvex") == terms_of("Zorvex's") == {"zorvex"}
    assert "blue harbor" in terms_of("two Blue Harbors")


LABELS = [(head, label) for head, labels in HEADS.items() for label in labels]


@given(st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from(LABELS)), min_size=1, max_size=8))
def test_the_last_word_stands_and_what_stands_agrees(given_labels):
    lessons = [
        Lesson(seq, Example(Reading(text, None, {})), *label)
        for seq, (text, label) in enumerate(given_labels)
    ]
    dropped = outdated(lessons)
    standing = [lesson for lesson in lessons if lesson not in dropped]
    assert lessons[-1] in standing
    wanted = targets(standing)
    for lesson in standing:
        asked = {
            head: target.labels
            for head, some in wanted.items()
            for target in some
            if target.lesson.example.wording == lesson.example.wording
        }
        assert set(asked[lesson.head]) == {lesson.label}
        if lesson.head == "product" and not any(one.head == "status" for one in standing):
            assert set(asked["category"]) <= lesson.categories
