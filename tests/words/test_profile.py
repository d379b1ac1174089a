import math

from hypothesis import given, settings
from hypothesis import strategies as st

from smokewatch.psycholinguistics import FEATURES, GROUPS, profile


def test_88_features_in_four_groups():
    assert len(FEATURES) == 88
    assert set(FEATURES.values()) == set(GROUPS)
    assert len(GROUPS) == 4


def test_shares_of_a_known_text():
    found = profile("@a I’m anxious, you know. My mom's job ended badly today! https://x.example")
    expected = {
        "word_count": 10,
        "words_per_sentence": 5,
        "i": 20,
        "personal_pronouns": 30,
        "anxiety": 10,
        "negative_emotion": 10,
        "family": 10,
        "work": 10,
        "past": 10,
        "fillers": 10,
        "exclamation_marks": 10,
        "death": 0,
    }
    assert {name: found[name] for name in expected} == expected


def test_an_apostrophe_tells_words_apart():
    assert (profile("I'll")["future"], profile("I'll")["health"]) == (100, 0)
    assert (profile("ill")["future"], profile("ill")["health"]) == (0, 100)
    assert profile("dont") == profile("don't")


@settings(derandomize=True, deadline=None)
@given(st.text())
def test_any_text_gives_every_feature(text):
    found = profile(text)
    assert list(found) == list(FEATURES)
    assert all(isinstance(v, float) and math.isfinite(v) and v >= 0 for v in found.values())
