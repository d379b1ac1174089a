"""How words are split, inflected and seen through their disguises."""

import re
import unicodedata
from collections.abc import Iterable

from smokewatch.text import CharacterMap, plain, without_addresses

LEET = str.maketrans("013457@$!|¥€", "oieastasiiye")
_SAME_SHAPE = LEET | str.maketrans("l", "i")  # "1" stands for either letter
_MASKS = "*_.-?%•·@"
BREAK = "."  # the word that stands for punctuation, so that no phrase runs across it

_STARRED = str.maketrans(_MASKS, "*" * len(_MASKS))
_UNMASKED = str.maketrans("", "", _MASKS + "/|")
_SIGNS = re.escape("*_.-?%•·@$!|¥€/")
_HASHTAG = re.compile(r"#(\w+)")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z0-9])(?=[A-Z][a-z])")
_SPACED_OUT = re.compile(r"(?<![a-z0-9'])[a-z]([ ./*_-])[a-z](?:\1[a-z])+(?![a-z0-9'])")
_CHUNK = re.compile(rf"\$?[a-z0-9]+(?:[{_SIGNS}]{{1,3}}[a-z0-9]+)*[$€]?")
_REPEATS = re.compile(r"(.)\1+")
_STRETCH = re.compile(r"([a-z])\1\1+")
_INNER_LEET = re.compile(r"(?<=[a-z])[0134@!](?=[a-z])")
_DISGUISE = re.compile(rf"[a-z][0-9{_SIGNS}]|[0-9$][a-z]|([a-z])\1\1")


def _spaced_character(character: str) -> str:
    if character.isalnum():
        return character
    if character in ".,;:!?()[]":
        return f" {BREAK} "
    if character == "&" or unicodedata.category(character) == "So":  # each emoji is a word
        return f" {character} "
    return " "


_SPACED = CharacterMap(_spaced_character)


def split(text: str) -> list[str]:
    """The words of plain, lower-case text."""
    return text.translate(_SPACED).split()


def inflect(word: str, verbs: bool) -> list[str]:
    """The word with its regular English endings. Endings that are not words do no harm."""
    is_plural = len(word) > 3 and word[-1] == "s" and word[-2] not in "aisu"
    if is_plural or not (word.isascii() and word[-1].isalpha()):
        return [word]
    if re.search(r"[^aeiou]y$", word):
        forms = [word, word[:-1] + "ies", word + "s"]
    elif re.search(r"(s|x|z|ch|sh)$", word):
        forms = [word, word + "es"]
    else:
        forms = [word, word + "s", *([word + "es"] if word.endswith(("to", "go")) else [])]
    if verbs and len(word) > 2:
        stems = [word.removesuffix("e")]
        if re.search(r"[^aeiou][aeiouy][^aeiouwxy]$", word):
            stems = [word + word[-1], *(stems if len(word) > 3 else [])]
        forms += [stem + ending for stem in stems for ending in ("ed", "ing")]
    return forms


def _shape(word: str) -> str:
    return _REPEATS.sub(r"\1", word.translate(_SAME_SHAPE))


class Reader:
    """Turns a post into words, reading disguised ones as the known words that they stand for."""

    def __init__(self, known: Iterable[str], others: Iterable[str]) -> None:
        """The `others`, such as the words of phrases, are only read through leet and stretching."""
        self._others = frozenset(others)
        self._shapes: dict[str, str] = {}
        self._masked: dict[str, str] = {}
        self._known = dict.fromkeys(known)
        for word in self._known:
            self._shapes.setdefault(_shape(word), word)
            for masked in masked_forms(word):
                self._masked.setdefault(masked, word)

    def read(self, text: str) -> tuple[list[str], list[str]]:
        """The post's words, and its hashtags, in which words may have been run together."""
        text = without_addresses(plain(text))
        hashtags: list[str] = []
        if "#" in text:
            hashtags = [tag.lower() for tag in _HASHTAG.findall(text)]
            text = _HASHTAG.sub(self._split_hashtag, text)
        text = _SPACED_OUT.sub(self._close_up, text.lower())
        parts = text.split()
        stretched = _STRETCH.search(text)
        for place, part in enumerate(parts):
            if (stretched or not part.rstrip(".,!?").isalpha()) and _DISGUISE.search(part):
                parts[place] = _CHUNK.sub(self._unmask, part)
        return split(" ".join(parts)), hashtags

    def _split_hashtag(self, hashtag: re.Match[str]) -> str:
        tag = hashtag[1]
        is_one_word = _shape(tag.lower()) in self._shapes
        return " " + (tag if is_one_word else _HUMP.sub(" ", tag))

    def _close_up(self, run: re.Match[str]) -> str:
        letters = run[0][::2]
        # The words "a" and "I" next to the run look like part of it.
        for word in (letters, letters[1:], letters[:-1], letters[1:-1]):
            if word in self._known:
                return word
        return run[0]

    def _unmask(self, chunk: re.Match[str]) -> str:
        word = chunk[0]
        if word in self._known or word.isdigit() or not _DISGUISE.search(word):
            return word
        closed = word.translate(_UNMASKED)
        known = (
            self._masked.get(word.translate(_STARRED))
            or (closed if closed in self._known else None)
            or self._shapes.get(_shape(word))
        )
        if known:
            return known
        guess = _STRETCH.sub(r"\1", _INNER_LEET.sub(lambda sign: sign[0].translate(LEET), word))
        # The sign may be no disguise at all ("cigs!again"), so both readings are kept.
        return guess if guess == word or guess in self._others else f"{guess} {BREAK} {word}"


def masked_forms(word: str) -> list[str]:
    """The word with one inner letter, or every inner vowel, starred out."""
    forms = [f"{word[:place]}*{word[place + 1 :]}" for place in range(1, len(word) - 1)]
    vowels = word[0] + re.sub("[aeiou]", "*", word[1:-1]) + word[-1]
    return [*forms, vowels] if vowels != word else forms
