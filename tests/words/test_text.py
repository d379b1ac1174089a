import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from smokewatch.text import fingerprint, normalise, without_addresses, words

NEWS = (
    "The town council voted last night to end the sale of flavoured vapes near schools, "
    "parks and playgrounds from the first of March"
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  Ｖａｐｅ\n𝐬𝐡𝐨𝐩 ", "vape shop"),
        ("nico\u200btine ｶﾌｪ café", "nicotine カフェ cafe"),
        ("ѕmоkе, привет", "smoke, привет"),
        ("JUUL™ isn’t B&amp;H", "juul™ isn't b&h"),
        ("@a.bsky.social @b@c.example see https://x.example/v and bit.ly/vape", "see and"),
        ("v@pe and/or cigs", "v@pe and/or cigs"),
        ("हिंदी", "हिंदी"),
    ],
)
def test_normalise(text, expected):
    assert normalise(text) == expected


def test_words_keep_hashtags_and_drop_addresses():
    text = "RT @a: Can’t #QuitVaping, day 3! https://t.example/x"
    assert words(text) == ["can't", "#quitvaping", "day", "3"]


@pytest.mark.parametrize(
    "copy",
    [
        f"RT @somebody: {NEWS}"[:139] + "…",
        f"@a @b {NEWS.upper()}!!! https://t.example/1",
        NEWS.replace(" ", "  \n").replace("vapes", "#vapes 🚭"),
        f"{NEWS} #health",
    ],
)
def test_copies_share_a_fingerprint(copy):
    assert fingerprint(copy) == fingerprint(NEWS)


def test_different_messages_keep_their_own():
    texts = [
        NEWS,
        NEWS.replace("to end", "not to end"),
        f"{NEWS * 3} I am fine.",
        f"{NEWS * 3} I am not fine.",
        "day 3",
        "day 4",
        "🚬",
        "🚭",
        "https://t.example/1",
        "https://t.example/2",
        "禁煙",
        "喫煙",
    ]
    assert len(set(map(fingerprint, texts))) == len(texts)


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters()))
def test_any_text_can_be_read(text):
    assert re.fullmatch("[0-9a-f]{16}", fingerprint(text))
    assert len(without_addresses(text)) == len(text)
    assert all(word in normalise(text) for word in words(text))
