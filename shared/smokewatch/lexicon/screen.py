"""Picks, from a batch, the few posts that are worth reading word by word.

The batch is joined and reduced to a skeleton of one byte a character, in which case, accents,
look-alikes and leet are folded away. One Aho-Corasick pass then looks for the skeletons of the
terms and of their disguises. No Python code runs for a post that holds none.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, partial

import numpy as np
from ahocorasick_rs import BytesAhoCorasick, Implementation

from smokewatch.lexicon.index import patterns
from smokewatch.lexicon.spelling import LEET, masked_forms
from smokewatch.lexicon.terms import Term
from smokewatch.text import latin_look_alike, plain

_CHUNK = 512  # posts at a time, so that the arrays stay in the processor's cache
_SPACE = ord(" ")
_END, _INVISIBLE, _FOREIGN, _UNSEEN = 0, 1, 2, 3  # the skeleton's bytes that are not letters
_SURE = 1  # the bit for a term that needs no cue; each set of cues has a higher one


class Screen:
    """Rules out posts that cannot hold any of some terms."""

    def __init__(self, terms: Sequence[Term], disguisable: Iterable[str]) -> None:
        phrases = {phrase for term in terms for phrase in term.spellings + term.cues}
        self._foreign = {c for phrase in phrases if not phrase.isascii() for c in phrase if c > "~"}
        self._table = np.full(0x110000, _UNSEEN, np.uint8)
        self._table[:128] = [self._byte(chr(code)) for code in range(128)]
        self._ascii = self._table[:256].tobytes()

        bits: dict[tuple[str, ...], int] = {(): _SURE}
        spellings: dict[bytes, int] = defaultdict(int)
        cues: dict[bytes, int] = defaultdict(int)
        cue_keys = cache(partial(self._keys, sure=False))  # many terms share their cues
        for term in terms:
            bit = bits.get(term.cues, 0)
            if not bit:
                bit = bits[term.cues] = 1 << len(bits)
                for cue in term.cues:
                    for key in cue_keys(cue):
                        cues[key] |= bit
            for spelling in term.spellings:
                for key in self._keys(spelling, sure=not term.cues):
                    spellings[key] |= bit
        disguises = "\0".join(disguise for word in disguisable for disguise in _disguises(word))
        for key in filter(None, self._bytes(disguises).split(b"\0")):
            spellings[key] |= _SURE
        self._spellings = _automaton(spellings, Implementation.DFA)
        self._cues = _automaton(cues, Implementation.ContiguousNFA)

    def candidates(self, texts: Sequence[str]) -> list[int]:
        """The indexes of the texts that may hold a term, in order."""
        return [
            start + index
            for start in range(0, len(texts), _CHUNK)
            for index in self._candidates(texts[start : start + _CHUNK])
        ]

    def _candidates(self, texts: Sequence[str]) -> list[int]:
        skeleton = self._skeleton(texts)
        automaton, bits = self._spellings
        matches = automaton.find_matches_as_indexes(skeleton, overlapping=True)
        if not matches:
            return []
        ends = np.flatnonzero(np.frombuffer(skeleton, np.uint8) == _END)
        found: dict[int, int] = defaultdict(int)
        places = ends.searchsorted([match[1] for match in matches]).tolist()
        for place, match in zip(places, matches, strict=True):
            found[place] |= bits[match[0]]
        return [
            place - 1
            for place, wanted in found.items()
            if wanted & _SURE or self._has_cue(skeleton[ends[place - 1] : ends[place]], wanted)
        ]

    def _has_cue(self, skeleton: bytes, wanted: int) -> bool:
        automaton, bits = self._cues
        for number, _, _ in automaton.find_matches_as_indexes(skeleton, overlapping=True):
            if bits[number] & wanted:
                return True
        return False

    def _skeleton(self, texts: Sequence[str]) -> bytes:
        """The texts' skeletons, each between spaces, with an _END before and after each."""
        skeleton = self._bytes(" \0 ".join(["", *texts, ""]))
        if np.count_nonzero(np.frombuffer(skeleton, np.uint8) == _END) > len(texts) + 1:
            return self._skeleton([text.replace("\0", " ") for text in texts])
        return skeleton

    def _bytes(self, text: str) -> bytes:
        if text.isascii():
            return text.encode("ascii").translate(self._ascii)
        codes = np.array([text]).view(np.uint32)
        skeleton = self._table.take(codes, mode="wrap").tobytes()
        if _UNSEEN in skeleton:
            for code in set(codes[np.frombuffer(skeleton, np.uint8) == _UNSEEN].tolist()):
                self._table[code] = self._byte(chr(code))
            return self._bytes(text)
        return skeleton.replace(bytes([_INVISIBLE]), b"")

    def _byte(self, character: str) -> int:
        if character == "\0":
            return _END
        simple = plain(character).lower()
        if not simple:
            return _INVISIBLE
        if not self._foreign.isdisjoint(simple):
            return _FOREIGN
        letter = latin_look_alike(simple).translate(LEET)
        return ord(letter) if len(letter) == 1 and "a" <= letter <= "z" else _SPACE

    def _keys(self, phrase: str, sure: bool) -> set[bytes]:
        """Skeletons, one of which is in every post that holds the phrase."""
        keys = set()
        for pattern in patterns(phrase):
            core = pattern.strip()
            if not core.isascii():  # an emoji needs no spaces around it
                keys |= {core, core.replace(" ", "")}
                continue
            if sure and len(core) > 3:  # may be part of a hashtag
                forms = {core}
            elif sure:
                forms = {pattern.rstrip()}
            else:  # "!" and "@" read as letters
                forms = {pattern, pattern.rstrip() + "! "}
            keys |= forms
            keys |= {form.replace(core, core.replace(" ", "  ", 1)) for form in forms}
            if "&" in core:
                keys |= {core.replace(" & ", sign) for sign in ("&", " &amp; ", "&amp;")}
        return {self._bytes(key) for key in keys}


def _disguises(word: str) -> Iterable[str]:
    """The ways of masking, splitting, spacing out and stretching a word that `Reader` undoes."""
    ends = ("",) if len(word) > 6 else (" ", "! ", "!!")
    inside = range(1, len(word))
    split = (f"{word[:place]} {word[place:]}" for place in inside)
    for form in (*masked_forms(word), *split, word.replace("l", "1")):
        yield from (f" {form}{end}" for end in ends)
    yield " " + " ".join(word[:4])
    for place, letter in enumerate(word):
        stretched = f" {word[:place]}{letter * 3}"
        if place > 2 or place == len(word) - 1:
            yield stretched
            continue
        # "sooo" and "looong" are common, so wait for what follows the run.
        after = word[place:].lstrip(letter)
        for rest in (after[:2], after[:1] * 2):
            yield from (stretched + letter * more + rest for more in range(6))
        yield stretched + letter * 6


def _automaton(
    bits: dict[bytes, int], implementation: Implementation
) -> tuple[BytesAhoCorasick, list[int]]:
    """An automaton over the keys, less those that begin with another key that says as much."""
    kept: dict[bytes, int] = {}
    last = b"\xff"
    for key in sorted(bits):
        if not (key.startswith(last) and (kept[last] & _SURE or kept[last] == bits[key])):
            kept[key] = bits[key]
            last = key
    return BytesAhoCorasick(list(kept), implementation=implementation), list(kept.values())
