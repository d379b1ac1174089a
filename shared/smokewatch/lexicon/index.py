"""Finds terms among a post's words, in one Aho-Corasick pass."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick

from smokewatch.lexicon.terms import Term

CUE_DISTANCE = 120  # characters between the start of a term and the start of its cue


class Hit(NamedTuple):
    """A term's place in the line that was searched."""

    start: int
    end: int
    name: str


def patterns(phrase: str) -> set[str]:
    """What to look for in a line of words: the phrase as it is, and run together."""
    before = "" if phrase.startswith("*") else " "
    after = "" if phrase.endswith("*") else " "
    core = phrase.strip("*")
    if " " not in core:
        return {before + core + after}
    forms = {core, core.replace(" ", "")}
    if core.count(" ") > 1:  # "can t stop", "e cig shop"
        forms |= {core.replace(" ", "", 1), "".join(core.rsplit(" ", 1))}
    return {before + form + after for form in forms}


def line_of(words: Sequence[str]) -> str:
    """Words as `Index.find` takes them."""
    return f" {' '.join(words)} "


class Index:
    """The spellings, cues and exceptions of some terms, in one automaton."""

    def __init__(self, terms: Sequence[Term]) -> None:
        spelled: dict[str, list[int]] = defaultdict(list)
        excepted: dict[str, set[int]] = defaultdict(set)
        # Many terms share their cues, so each set of cues is spelled out once.
        cue_patterns = cache(patterns)
        cues = {
            phrases: frozenset(pattern for phrase in phrases for pattern in cue_patterns(phrase))
            for phrases in {term.cues for term in terms}
        }
        for number, term in enumerate(terms):
            for phrase in term.spellings:
                for pattern in patterns(phrase):
                    spelled[pattern].append(number)
            for phrase in term.exceptions:
                for pattern in patterns(phrase):
                    excepted[pattern].add(number)
        self._terms = [(term.name, cues[term.cues]) for term in terms]
        self._spelled = dict(spelled)
        self._excepted = dict(excepted)
        self._patterns = list(set(spelled).union(excepted, *cues.values()))
        self._automaton = AhoCorasick(self._patterns, store_patterns=False)

    def find(self, line: str) -> list[Hit]:
        """The terms in a line, in order. Where two overlap, the first and longest is kept."""
        found = []
        for number, start, end in self._automaton.find_matches_as_indexes(line, overlapping=True):
            pattern = self._patterns[number]
            found.append((start + (pattern[0] == " "), end - (pattern[-1] == " "), pattern))
        found.sort(key=lambda match: (match[0], -match[1]))
        hits: list[Hit] = []
        for start, end, pattern in found:
            if pattern not in self._spelled or (hits and start < hits[-1].end):
                continue
            first = bisect_left(found, start - CUE_DISTANCE, key=lambda match: match[0])
            last = bisect_left(found, start + CUE_DISTANCE, key=lambda match: match[0])
            near = found[first:last]
            for number in self._spelled[pattern]:
                name, cues = self._terms[number]
                if cues and not any(p in cues and (e <= start or s >= end) for s, e, p in near):
                    continue
                if not any(
                    s <= start and e >= end and number in self._excepted.get(p, ())
                    for s, e, p in near
                ):
                    hits.append(Hit(start, end, name))
                    break
        return hits
