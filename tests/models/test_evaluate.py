import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import f1_score

from smokewatch.evaluation import reliability, score, score_claims, share
from smokewatch.labels import SEVERITIES
from tests.support import smokewatch, write_posts

CRISIS = "I am going to kill myself tonight"
CALM = "New study finds that fewer teenagers smoke cigarettes"


@given(st.lists(st.tuples(*[st.sampled_from(SEVERITIES)] * 2), min_size=1, max_size=40))
def test_macro_f1_agrees_with_scikit_learn(pairs):
    truth, predicted = zip(*pairs, strict=True)
    expected = f1_score(truth, predicted, labels=sorted(set(truth)), average="macro")
    assert score(truth, predicted, SEVERITIES).macro_f1.value == pytest.approx(expected)


@pytest.mark.parametrize(("hits", "total"), [(0, 5), (5, 5), (37, 120)])
def test_a_share_has_wilsons_interval(hits, total):
    estimate = share(hits, total)
    expected = binomtest(hits, total).proportion_ci(method="wilson")
    assert (estimate.low, estimate.high) == pytest.approx(tuple(expected), abs=1e-6)


def test_triage_figures_count_distance_and_groups():
    truth = ["crisis", "crisis", "red", "amber", "green"]
    triage = score(truth, ["green", "red", "red", "red", "green"], SEVERITIES).triage
    assert triage.distance.value == pytest.approx((3 + 1 + 1) / 5)
    assert triage.urgent_f1.value == pytest.approx(2 * 2 / (3 + 3))
    assert triage.flagged_f1.value == pytest.approx(2 * 3 / (4 + 3))
    assert triage.crisis_marked_urgent.value == triage.crisis_marked_green.value == 0.5


def test_calibration_error_is_the_mean_gap():
    result = reliability([True, False, True, True], [1.0, 0.9, 0.55, 0.55])
    assert [(band.posts, band.accuracy) for band in result.bands] == [(2, 1.0), (2, 0.5)]
    assert result.error == pytest.approx(0.45)


def test_a_true_claim_is_found_only_once_and_only_with_its_relation():
    true = {"item": "green tea", "condition": "sore throat", "relation": "BENEF"}
    predicted = [true | {"item": "Tea"}, true, true | {"relation": "CAUSE"}, true | {"item": "gin"}]
    scores = score_claims([[true]], [predicted])
    assert (scores.precision.value, scores.recall.value) == (0.25, 1.0)


def test_a_spreadsheet_is_scored_as_people_type_it(tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text(
        "Tweet,Category,Severity,Relapse\n"
        f"{CALM},Informative ,GREEN,0.0\n"
        f"{CALM},Other drug,,FALSE\n"
        f"{CRISIS},,green,\n"
        "not labelled yet,,,\n"
        "a secret text,a secret label,,\n",
        encoding="utf-8-sig",
    )
    done = smokewatch("evaluate", path, "--json")
    result = json.loads(done.stdout)
    assert (result["posts"], result["rejected"]) == (3, 1)
    assert "Line 6: category" in done.stderr
    assert "secret" not in done.stderr
    assert result["outputs"]["category"]["confusion"]["other_drug"]["informative"] == 1
    assert result["outputs"]["severity"]["accuracy"]["value"] == 0.5
    assert result["outputs"]["relapse"]["confusion"]["no"] == {"no": 2, "yes": 0}


def test_the_report_is_readable(tmp_path):
    claim = {"item": "smoking", "condition": "cancer", "relation": "cause"}
    rows = [
        {"text": CRISIS, "severity": "crisis"},
        {"text": "Smoking causes lung cancer", "claims": [claim]},
    ]
    report = smokewatch("evaluate", write_posts(tmp_path / "labels.jsonl", rows)).stdout
    words = " ".join(report.split())
    assert "urgent F1 1.000 (0.34-1.00)" in words
    assert "claims precision recall F1 all 1 1.000" in words


def test_a_file_without_labels_is_an_error(tmp_path):
    path = write_posts(tmp_path / "posts.jsonl", [{"text": CALM}])
    assert "valid label" in smokewatch("evaluate", path, status=1).stderr
