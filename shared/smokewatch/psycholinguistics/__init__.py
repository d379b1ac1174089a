"""An open psycholinguistic profile: how much of a post falls in each class of words."""

import re
import tomllib
from collections import Counter, defaultdict
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path

from smokewatch.text import normalise

__all__ = ["FEATURES", "GROUPS", "profile"]

GROUPS = {
    "language": "Function words and tense",
    "psychology": "Emotion and cognition",
    "concerns": "Personal concerns",
    "speech": "Fillers and other marks of speech",
}
_LISTS: dict[str, dict[str, str]] = tomllib.loads(
    Path(__file__).with_name("words.toml").read_text(encoding="utf-8")
)
_MARKS = {
    "commas": re.compile(","),
    "question_marks": re.compile(r"\?"),
    "exclamation_marks": re.compile("!"),
    "quotation_marks": re.compile('["“”]'),
    "ellipses": re.compile(r"\.{2,}"),
    "hashtags": re.compile(r"#\w"),
    "emoji": re.compile("[\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff]"),
}
_COUNTED = ("word_count", "words_per_sentence", "long_words", "distinct_words", *_MARKS)

# Each feature's group, in the order of a profile.
FEATURES: dict[str, str] = dict.fromkeys(_COUNTED, "language") | {
    name: group for group, lists in _LISTS.items() for name in lists
}

_ZEROS = dict.fromkeys(FEATURES, 0.0)
_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
_SENTENCE = re.compile(r"[^\W_](?:[^.!?]+|\.(?=\d))*")
_NOT_PAST = {"hundred", "indeed", "sacred", "naked", "wicked", "tired", "bored", "speed", "bleed"}


def profile(text: str) -> dict[str, float]:
    """Every feature, for each 100 words. `word_count` and `words_per_sentence` are plain counts."""
    normal = normalise(text)
    words = _WORD.findall(normal)
    result = _ZEROS.copy()
    if not words:
        return result
    classes = [_classes(word) for word in words]
    phrases = _entries()[2]
    for place, pair in enumerate(pairwise(words)):
        if pair in phrases:
            classes[place] = classes[place] | phrases[pair]
    counts = Counter([name for names in classes for name in names])
    counts["distinct_words"] = len(set(words))
    for name, mark in _MARKS.items():
        counts[name] = len(mark.findall(normal))
    share = 100 / len(words)
    for name, count in counts.items():
        result[name] = count * share
    result["word_count"] = float(len(words))
    result["words_per_sentence"] = len(words) / len(_SENTENCE.findall(normal))
    return result


@lru_cache(maxsize=50_000)
def _classes(word: str) -> frozenset[str]:
    whole, stems, _ = _entries()
    bare = word.replace("'", "")
    names = set(whole.get(word) or whole.get(bare) or whole.get(word.removesuffix("'s")) or ())
    for end in range(2, min(len(bare), 20) + 1):
        names.update(stems.get(bare[:end], ()))
    if len(bare) > 6:
        names.add("long_words")
    if bare.isdigit():
        names.add("numbers")
    if len(bare) > 4 and bare.endswith("ed") and bare not in _NOT_PAST:
        names.add("past")
    return frozenset(names)


@cache
def _entries() -> tuple[dict[str, set[str]], dict[str, set[str]], dict[tuple[str, ...], set[str]]]:
    """The features of each whole word, of each stem and of each phrase."""
    lists = {name: words for group in _LISTS.values() for name, words in group.items()}
    whole: dict[str, set[str]] = defaultdict(set)
    stems: dict[str, set[str]] = defaultdict(set)
    phrases: dict[tuple[str, ...], set[str]] = defaultdict(set)

    def add(feature: str, name: str) -> None:
        for entry in lists[name].split():
            if entry.startswith("+"):
                add(feature, entry[1:])
            elif entry.endswith("*"):
                stems[entry[:-1]].add(feature)
            elif "_" in entry:
                phrases[tuple(entry.split("_"))].add(feature)
            else:
                whole[entry].add(feature)

    for name in lists:
        add(name, name)
    return whole, stems, phrases
