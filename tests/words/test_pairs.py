import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from smokewatch.claims import find_pairs, vocabulary
from smokewatch.claims.pairs import MAX_PAIRS
from smokewatch.lexicon import load_lexicon


@pytest.mark.parametrize(
    ("text", "item", "condition"),
    [
        ("ginger tea helps against nausea", ("ginger tea", "ginger"), ("nausea", "nausea")),
        ("vaping does not cause popcorn lung", ("vaping", "vaping"), ("popcorn lung",) * 2),
        ("people with gout should avoid beer", ("beer", "beer"), ("gout", "gout")),
        ("Gave up cigs, no coughing", ("Gave up cigs", "quitting smoking"), ("coughing", "cough")),
        (
            "quitting #smoking eased my COPD",
            ("quitting #smoking", "quitting smoking"),
            ("COPD", "copd"),
        ),
        (
            "smoking cessation cuts strokes",
            ("smoking cessation", "quitting smoking"),
            ("strokes", "stroke"),
        ),
        (
            "🙂 ｚｙｎｓ &amp; #HeartDisease",
            ("ｚｙｎｓ", "nicotine pouches"),
            ("HeartDisease", "heart disease"),
        ),
        ("oats lower blood sugar", ("oats", "oats"), ("blood sugar", "blood sugar")),
        ("wine gave me pancreatitis", ("wine", "wine"), ("pancreatitis", "pancreatitis")),
        ("the gum makes me throw up", ("gum", "nicotine gum"), ("throw up", "vomiting")),
    ],
)
def test_the_pair_and_its_groups(text, item, condition):
    (pair,) = find_pairs(text)
    assert [(mention.text, mention.group) for mention in pair] == [item, condition]


@pytest.mark.parametrize(
    "text",
    [
        "I love coffee",
        "my asthma is back",
        "quit vaping cold turkey",
        "@coffee cancer https://x.example/vape",
        f"coffee {'and so on ' * 50} cancer",
    ],
)
def test_no_pair(text):
    assert find_pairs(text) == []


def test_a_long_list_is_cut_to_the_nearest_pairs():
    pairs = find_pairs("tea, milk, rice, eggs, wine cause gout, acne, asthma, flu, cancer")
    found = {(pair.item.text, pair.condition.text) for pair in pairs}
    assert len(found) == MAX_PAIRS
    assert ("wine", "gout") in found
    assert ("tea", "cancer") not in found


def test_every_tobacco_item_is_a_term():
    names = {name for names in vocabulary.TOBACCO_ITEMS.values() for name in names.split(", ")}
    assert names <= {term.name for term in load_lexicon().terms}


PIECES = st.sampled_from(
    ["vape ", "quit ", "tea ", " cough ", "lung cancer", "&amp;", "…", "İ", "ﬁ"]
)


@settings(derandomize=True, deadline=None)
@given(st.lists(PIECES | st.characters(), max_size=12).map("".join))
def test_mentions_lie_apart_in_the_original_text(text):
    for item, condition in find_pairs(f"coffee {text} flu"):
        whole = f"coffee {text} flu"
        assert whole[item.start : item.end] == item.text != ""
        assert whole[condition.start : condition.end] == condition.text != ""
        assert item.end <= condition.start or condition.end <= item.start
