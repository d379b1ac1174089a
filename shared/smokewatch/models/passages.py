"""Finds the part of a text that carries its verdict."""

import re
from collections.abc import Callable

from smokewatch.labels import CATEGORIES, SEVERITIES
from smokewatch.models.decision import Labels, Reading

_WORD = re.compile(r"\S{1,200}")
_SENTENCE_END = re.compile(r"[.!?…][\"')”’]*$")
SHORTEST, LONGEST = 4, 40  # words


def split_passages(text: str) -> list[str]:
    """Sentences, as exact substrings. Fragments are joined, and run-ons are cut with overlap."""
    words = list(_WORD.finditer(text))
    spans, first = [], 0
    for last, word in enumerate(words):
        length, left = last - first + 1, len(words) - last - 1
        ends = (
            not left or _SENTENCE_END.search(word[0]) or "\n" in text[word.end() : word.end() + 2]
        )
        if not left or (ends and min(length, left + 2) >= SHORTEST):
            spans.append((words[first].start(), word.end()))
            first = last + 1
        elif length == LONGEST:
            spans.append((words[first].start(), word.end()))
            first = last + 1 - LONGEST // 4
    return [text[start:end] for start, end in spans]


def driving_passage(text: str, labels: Labels, read: Callable[[str], Reading]) -> str:
    """The passage that, read alone, best supports the severity, else a slip, else the category."""

    def support(passage: str) -> float:
        reading = read(passage)
        if labels.severity != "green":
            chances = reading.probabilities["severity"]
            # Each level up to the one given counts, so red words beat merely amber ones.
            levels = range(1, SEVERITIES.index(labels.severity) + 1)
            return sum(float(chances[level:].sum()) for level in levels)
        if labels.relapse:
            return reading.relapse
        return float(reading.probabilities["category"][CATEGORIES.index(labels.category)])

    passages = list(dict.fromkeys(split_passages(text)))
    return max(passages, key=support) if len(passages) > 1 else text.strip()
