"""Turns a post into the text that the encoder reads, alike in training and in use."""

import re
import unicodedata
from functools import cache, lru_cache

from smokewatch.lexicon.spelling import Reader
from smokewatch.text import plain

_LINK = re.compile(r"(?:https?://|www\.)\S*")
_HANDLES = re.compile(r"(?<!\w)@\w[\w.-]*(?:\s+@\w[\w.-]*)*")
_HASHTAG = re.compile(r"#(\w+)")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z0-9])|_")
_RUN = re.compile(r"([^\d\s])\1{3,}")
_SYMBOL = re.compile(r"([\u2190-\u2bff\U0001f000-\U0001faff])(?:[\ufe0f\s]{0,3}\1)*")
_FILLER = frozenset({"face", "with", "symbol", "sign", "and", "heavy", "black", "white", "of"})
# Square and curly brackets mark a claim's spans, and spell the tokenizer's own tokens.
_PLAIN = str.maketrans("[]{}“”", '()()""')
# A word with signs or digits inside it, or with its letters spaced out.
_SUSPECT = re.compile(
    r"(?<![\w'$])(?:[a-z]([ ./*_-])[a-z](?:\1[a-z]){1,12}"
    r"|[a-z$][a-z]{0,12}(?:(?:[@$!|*_.%-]{1,3}|[0-9]{1,2})[a-z]{1,12}){1,6}[0-9]?"
    r"|[a-z]{2,12}[013]|\$[a-z]{3,12})(?![\w'])"
)
# The words that people disguise to get past a platform's filters, and that change a verdict.
_OFTEN_DISGUISED = frozenset(
    """vape vapes vaped vaping smoke smokes smoked smoking cig cigs cigarette cigarettes cigar
    nicotine nic tobacco juul zyn zyns snus hookah shisha weed suicide suicidal kill killed killing
    die dying dead death harm cut cutting overdose overdosed hang pills myself depressed""".split()  # noqa: SIM905
)
_EUPHEMISMS = {"unalive": "kill", "unaliving": "killing", "sewerslide": "suicide"}
_EUPHEMISM = re.compile(rf"\b(?:{'|'.join(_EUPHEMISMS)})\b")


@lru_cache(maxsize=4096)
def _name(symbol: str) -> str:
    """Words for an emoji, since the vocabulary has none."""
    if symbol == "\N{SMOKING SYMBOL}":
        return " cigarette "
    words = unicodedata.name(symbol, "").lower().split()
    if not words or words[0] in {"emoji", "regional", "box"}:  # skin tones, flags and frames
        return " "
    return f" {' '.join([word for word in words if word not in _FILLER][:3])} "


@cache
def _reader() -> Reader:
    return Reader(sorted(_OFTEN_DISGUISED), others=())


def _unmask(suspect: re.Match[str]) -> str:
    word = " ".join(_reader().read(suspect[0])[0])
    return word if word in _OFTEN_DISGUISED else suspect[0]


def clean(text: str) -> str:
    """Lower-case text on one line, with links, handles, tags, emoji and disguises made plain."""
    text = plain(text.encode("utf-8", "replace").decode("utf-8"))  # lone surrogates become "?"
    text = _HANDLES.sub("@", _LINK.sub(" http ", text))
    text = _HASHTAG.sub(lambda tag: " #" + _WORD_START.sub(" ", tag[1]), text)
    text = _SYMBOL.sub(lambda symbol: _name(symbol[1]), text.lower())
    text = _EUPHEMISM.sub(lambda word: _EUPHEMISMS[word[0]], _SUSPECT.sub(_unmask, text))
    return " ".join(_RUN.sub(r"\1\1\1", text).translate(_PLAIN).split())


def mark_pair(text: str, item: tuple[int, int], condition: tuple[int, int]) -> str:
    """The cleaned text around a pair of spans, with [ the item ] and { the condition } marked."""
    first, second = sorted([(*item, "[", "]"), (*condition, "{", "}")])
    between = clean(text[first[1] : second[0]]).split()
    if len(between) > 50:
        between[25:-25] = ["..."]
    words = [
        *clean(text[max(0, first[0] - 300) : first[0]]).split()[-22:],
        f"{first[2]} {clean(text[first[0] : first[1]])} {first[3]}",
        *between,
        f"{second[2]} {clean(text[second[0] : second[1]])} {second[3]}",
        *clean(text[second[1] : second[1] + 300]).split()[:16],
    ]
    return " ".join(words)
