import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from smokewatch.labels import ABOUT_TOBACCO, HEADS, SEVERITIES, URGENT
from smokewatch.models import Reading, decide
from smokewatch.models.calibration import Thresholds
from smokewatch.models.decision import pool, severity_of, worst


def distribution(size):
    weights = st.lists(st.floats(0.001, 1), min_size=size, max_size=size)
    return weights.map(lambda some: np.array(some, np.float32) ** 4).map(lambda v: v / v.sum())


HEAD_PROBABILITIES = st.fixed_dictionaries({h: distribution(len(HEADS[h])) for h in HEADS})
READINGS = st.builds(
    Reading, st.just(""), st.just(np.zeros(1)), HEAD_PROBABILITIES, st.floats(0, 1)
)


class Fixed:
    version = "7"

    def __init__(self, probabilities):
        self.probabilities = probabilities

    def adjust(self, reading):
        return self.probabilities


@given(READINGS, st.none() | HEAD_PROBABILITIES.map(Fixed))
def test_heads_agree_whatever_an_adapter_says(reading, adapter):
    labels = decide(reading, adapter)
    assert (labels.product != "none") == (labels.category in ABOUT_TOBACCO)
    if labels.category in ("unrelated", "advertisement"):
        assert labels.status == "unknown"
    if labels.relapse:
        assert labels.category == "personal"
        assert labels.status not in ("never", "unknown")
    assert all(0 <= labels.confidence[head] <= 1 for head in HEADS)


@given(READINGS, HEAD_PROBABILITIES.map(Fixed))
def test_an_adapter_sets_severity_but_never_lowers_an_urgent_post(reading, adapter):
    own = decide(reading).severity
    wanted = severity_of(adapter.probabilities["severity"], reading.thresholds)
    expected = max(own, wanted, key=SEVERITIES.index) if own in URGENT else wanted
    assert decide(reading, adapter).severity == expected


def test_doubt_between_red_and_crisis_is_still_urgent():
    assert severity_of(np.array([0.4, 0.1, 0.2, 0.3]), Thresholds()) == "crisis"


@given(st.lists(distribution(4), min_size=1, max_size=6))
def test_the_worst_window_sets_severity(windows):
    levels = [severity_of(window, Thresholds()) for window in windows]
    chosen = worst(np.stack(windows), Thresholds())
    assert severity_of(chosen, Thresholds()) == max(levels, key=SEVERITIES.index)


def test_one_telling_window_outweighs_many_silent_ones():
    pooled = pool(np.array([[0.95, 0.05]] + [[0.05, 0.95]] * 20), silent=1)
    assert pooled[0] > 0.8
    assert pooled.sum() == pytest.approx(1)
