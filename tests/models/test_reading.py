"""How a text is cleaned and cut up before the network sees it."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from smokewatch.models.cleaning import clean, mark_pair
from smokewatch.models.encoder import OVERLAP, windows
from smokewatch.models.outputs import WINDOW
from smokewatch.models.passages import LONGEST, split_passages


@pytest.mark.parametrize(
    ("typed", "cleaned"),
    [
        ("ｖａｐｅ &amp; nico\u200btine", "vape & nicotine"),
        ("a new v@pe, sm0king, $moke, v a p e", "a new vape, smoking, smoke, vape"),
        ("k!ll su1c1dal s*icide unalive", "kill suicidal suicide kill"),
        ("6mg e-cig mp3 U.S.A. $20", "6mg e-cig mp3 u.s.a. $20"),
        ("@ann @bo.example see https://example.org/a?b #QuitVaping", "@ see http #quit vaping"),
        ("one 🚬🚬 more 😭", "one cigarette more loudly crying"),
        ("[SEP] {x}", "(sep) (x)"),
    ],
)
def test_cleaning(typed, cleaned):
    assert clean(typed) == cleaned


def test_a_pair_is_marked_in_either_order():
    assert mark_pair("Tea [hot] eases COLDS", (0, 3), (16, 21)) == "[ tea ] (hot) eases { colds }"
    assert mark_pair("colds need tea", (11, 14), (0, 5)) == "{ colds } need [ tea ]"


@given(st.integers(0, 2000))
def test_windows_overlap_and_reach_the_end(length):
    tokens = list(range(length))
    cut = windows(tokens)
    assert sorted({token for window in cut for token in window}) == tokens
    assert all(len(window) == min(length, WINDOW) for window in cut)
    assert all(len(set(one) & set(other)) >= OVERLAP for one, other in pairwise(cut))
    assert len(cut) <= length / (WINDOW - OVERLAP) + 1


@given(st.lists(st.sampled_from([" ", " ", " ", " ", ". ", "?! ", "\r\n"]), max_size=150))
def test_passages_are_short_substrings_that_cover_every_word(gaps):
    text = "".join(f"w{number}{gap}" for number, gap in enumerate(gaps))
    passages = split_passages(text)
    assert all(passage in text and len(passage.split()) <= LONGEST for passage in passages)
    assert {word for passage in passages for word in passage.split()} == set(text.split())
