import json
import pickle
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from smokewatch.lexicon import load_lexicon

LEXICON = load_lexicon()
CASES = [
    json.loads(line)
    for line in (Path(__file__).parents[1] / "cases.jsonl").read_text(encoding="utf-8").splitlines()
]


def test_cases_pass_or_are_dropped():
    expected = {case["text"]: case["expect"].get("matched") for case in CASES}
    expected |= {c["text"]: True for c in CASES if "crisis" in c["expect"].get("severity", ())}
    expected = {text: passes for text, passes in expected.items() if passes is not None}
    assert len(expected) > 20
    assert {text: bool(LEXICON.match(text)) for text in expected} == expected


@pytest.mark.parametrize(
    ("term", "spellings"),
    [
        ("vape", "Vapes|vaped|#VAPElife|#instavape|v@ping!|v*pe!|V4P3|v a p e|v.a.p.e|vap.e"),
        ("vape", "vaaaape|vvvape|𝐯𝐚𝐩𝐞|ⓥⓐⓟⓔ|ᴠᴀᴘᴇ|vápé|v̶a̶p̶e̶|vаpе|va\u00adpe|vape@home"),
        ("vape", "\U0001cceb\U0001ccd6\U0001cce5\U0001ccda"),  # outlined letters
        ("smoke", "#quitsmokingnow|#smokingkills|sm0k1ng|$moke|sm*king|smoooooke|s m o k i n g"),
        ("nicotine", "n1c0t1ne|n*c*t*ne|nicotine-free"),
        ("cig", "cigs!again|c!gs|cigggg|cigs&coffee|#NoMoreCigs"),
        ("e-cigarette", "e-cigs|ecig|E Cigarettes"),
        ("juul", "JUUL™|#JUULgang|juu1|juuling"),
        ("zyn", "z¥n|zyn's|zynbabwe"),
        ("elf bar", "Elf Bars|elfbar|elf  bar|#ElfBar"),
        ("nic", "n!c sick|#nicfree"),
        ("cigarillo", "black &amp; mild|black&milds"),
    ],
)
def test_spellings_are_reported_under_their_term(term, spellings):
    for spelling in spellings.split("|"):
        assert LEXICON.match(f"so, {spelling} then") == (term,), spelling


def test_smokeng_terms_are_known():
    terms = (
        "smoking cigarette e-cig cigar tobacco hookah shisha e-juice e-liquid vape vaping cheroot "
        "cigarillo roll-up ashtray baccy rollies chain-smoker vaper ciggie nicotine non-smoker "
        "non-smoking"
    )
    assert [term for term in terms.split(" ") if not LEXICON.match(term)] == []
    assert LEXICON.match("a claro wrapper") == ("claro",)


@pytest.mark.parametrize(
    "text",
    [
        "she swallowed one of my pouches",
        "baby found a pouch in the bin and is throwing up",
        "he bit into a pod and has gone floppy",
        "three patches on and my heart is racing",
        "caved and bought a pack",
        "slipped up and had a puff",
        "day 5 of quitting and I want to die",
        "the cravings won, I can't go on",
    ],
)
def test_poisonings_and_slips_pass_with_no_product_named(text):
    assert LEXICON.match(text)


@pytest.mark.parametrize(
    "text",
    [
        *["#evaporate", "#thejuicebox", "#organicbreakfast", "Cigna", "Zynga", "Nicole", "Escobar"],
        *["claro que si", "roll up your sleeves", "a pod of whales", "patch notes", "game mod"],
        *["smoked salmon", "the smoke alarm", "holy smokes", "bought a pack of gum"],
        *["I quit my job two weeks ago", "I got lost. Mary found me", "Newport beach"],
        *["@vapeking hello", "https://vape.example/cigs", ""],
    ],
)
def test_other_senses_are_dropped(text):
    assert LEXICON.match(text) == ()


def test_a_cue_must_be_near():
    assert LEXICON.match("a dart and my lighter") == ("dart",)
    assert LEXICON.match(f"a dart {'and so on ' * 20} my lighter") == ()


def test_terms_come_in_order_without_repeats():
    assert LEXICON.match("zyns, nicotine gum, a vape, more zyns") == ("zyn", "nicotine gum", "vape")


def test_knows():
    assert all(map(LEXICON.knows, ["Vapes", "#quitvaping", "dart", "geek bar"]))
    assert not any(map(LEXICON.knows, ["lighter", "blorp", "#monday"]))


def test_keywords_are_literal_and_carry_their_cues():
    keywords = {keyword.text: keyword for keyword in LEXICON.keywords()}
    assert not [text for text in keywords if "*" in text or "|" in text]
    assert [keywords[text].cues for text in ("vape", "vapes", "vaping", "geek bar")] == [()] * 4
    assert "lighter" in keywords["dart"].cues


def test_a_pickled_lexicon_is_the_same():
    copy = pickle.loads(pickle.dumps(LEXICON))
    assert (copy.version, copy.match("v@pe")) == (LEXICON.version, ("vape",))


PIECES = st.sampled_from(
    [
        "va",
        "pe",
        "vape",
        "geek",
        "bar",
        "dart",
        "lighter",
        " ",
        "\0",
        "\n",
        "#",
        "🚬",
        "\u200b",
        "é",
    ]
)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(PIECES | st.characters(), max_size=6).map("".join), max_size=12))
def test_a_batch_gives_what_each_post_gives(texts):
    singly = {index: LEXICON.match(text) for index, text in enumerate(texts)}
    assert LEXICON.match_many(texts) == {index: terms for index, terms in singly.items() if terms}


def test_indexes_run_on_through_a_large_batch():
    texts = ["é\u200b", "nothing", "a vape"] * 700
    assert LEXICON.match_many(texts) == dict.fromkeys(range(2, 2100, 3), ("vape",))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.sampled_from(["vape", "smoking", "cigs", "nicotine", "juul", "hookah", "tobacco", "zyn"]),
    st.sampled_from(["*", "\u200b", "\u0301", "stretch", "leet"]),
    st.integers(0, 9),
    st.sampled_from(["", "!", "...", " now", "🔥"]),
)
def test_a_disguise_at_any_inner_letter_is_seen_through(word, disguise, place, ending):
    place = 1 + place % (len(word) - 2)
    letter = word[place]
    replacement = {
        "*": "*",
        "stretch": letter * 4,
        "leet": letter.translate(str.maketrans("aeio", "4310")),
    }.get(disguise, letter + disguise)
    text = f"my {word[:place]}{replacement}{word[place + 1 :]}{ending}"
    assert LEXICON.match(text) == LEXICON.match(word) != ()


EVERYDAY_NAMES = ["a fag", "my pipe", "my rollie", "my lozenges", "my patch", "my pods", "my Velo"]
EVERYDAY_NAMES += ["a Newport", "the snuff", "a dip in", "my nic", "half a pack", "my darts"]
EVERYDAY_NAMES += ["the Camels", "the Copenhagen", "my iget", "no fags", "my first dip"]


@pytest.mark.parametrize("name", EVERYDAY_NAMES)
@pytest.mark.parametrize(
    "frame", ["just {} and me, wishing I was dead", "had {} and now there's no air, chest so tight"]
)
def test_an_urgent_post_passes_with_any_everyday_name_for_a_product(name, frame):
    assert LEXICON.match(frame.format(name))
