"""Builds a lexicon from settings, and matches posts against it."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from smokewatch.errors import UserError
from smokewatch.lexicon.index import Index, line_of
from smokewatch.lexicon.screen import Screen
from smokewatch.lexicon.spelling import BREAK, Reader, inflect
from smokewatch.lexicon.terms import Parser, Term, bundled_rows, entry_rows, read_rows
from smokewatch.settings.lexicon import LexiconSettings

BUNDLED = Path(__file__).parent
# Shorter words turn up inside other words too often to be looked for in run-together hashtags.
_SHORTEST_IN_HASHTAG = 6
_SHORTEST_PHRASE_IN_HASHTAG = 10
# Endings on endings ("smokeds", "vapinging") cost nothing in a match, but room in a search rule.
_IDLE_ENDING = re.compile(r"\w{3}(?:[^e]eds|[^v]ings|inged|inging)$")


@dataclass(frozen=True, slots=True)
class Keyword:
    """A word or phrase spelled out, for services that search without wildcards."""

    text: str
    term: str
    cues: tuple[str, ...] = ()  # if there are any, the post must hold one of them too


class Lexicon:
    """A fixed set of terms."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = tuple(terms)

    def __reduce__(self) -> tuple[type[Lexicon], tuple[tuple[Term, ...]]]:
        return Lexicon, (self.terms,)

    @cached_property
    def version(self) -> str:
        """A hash of the content: the order of lines, comments and layout do not change it."""
        content = {
            repr((term.name, sorted(term.spellings), sorted(term.cues), sorted(term.exceptions)))
            for term in self.terms
        }
        return hashlib.sha256("".join(sorted(content)).encode()).hexdigest()[:12]

    def match(self, text: str) -> tuple[str, ...]:
        """The names of the terms in a text, in order and without repeats."""
        return self.match_many([text]).get(0, ())

    def match_many(self, texts: Sequence[str]) -> dict[int, tuple[str, ...]]:
        """`match` for each text that holds a term, by index. Far faster than one at a time."""
        candidates = self._screen.candidates(texts)
        return {at: names for at in candidates if (names := self.read_closely(texts[at]))}

    def read_closely(self, text: str) -> tuple[str, ...]:
        """The terms in a text that has passed the screen."""
        words, hashtags = self._reader.read(text)
        names = [hit.name for hit in self._index.find(line_of(words))]
        if hashtags and not names:
            names = [hit.name for hit in self._in_hashtags.find(line_of(hashtags))]
        return tuple(dict.fromkeys(names))

    def knows(self, word: str) -> bool:
        """Whether a word, phrase or hashtag is a term already, be it one that needs a cue."""
        words, _ = self._reader.read(word)
        return bool(self._without_cues.find(line_of(words)) or self.match(word))

    def keywords(self) -> list[Keyword]:
        """Every spelling, the most useful first.

        Those that need no cue lead, and each term's first spellings come before any term's later
        ones, so a list that is cut short still covers every term.
        """
        ranked = []
        for term in self.terms:
            cues = tuple(_literal(term.cues))
            for rank, text in enumerate(_literal(term.spellings)):
                ranked.append(((bool(cues), rank), Keyword(text, term.name, cues)))
        keywords: dict[str, Keyword] = {}
        for _, keyword in sorted(ranked, key=lambda entry: entry[0]):
            known = keywords.setdefault(keyword.text, keyword)
            if known.cues and known is not keyword:
                cues = tuple(dict.fromkeys(known.cues + keyword.cues))
                keywords[keyword.text] = replace(known, cues=cues)
        return list(keywords.values())

    @cached_property
    def _sure(self) -> list[str]:
        """The single words that need no cue. Only they are recognised in disguise."""
        spellings = [s for term in self.terms if not term.cues for s in _literal(term.spellings)]
        return [word for word in spellings if word.isascii() and word.isalpha() and len(word) > 2]

    @cached_property
    def _screen(self) -> Screen:
        return Screen(self.terms, self._sure)

    @cached_property
    def _reader(self) -> Reader:
        spellings = (spelling for term in self.terms for spelling in term.spellings)
        return Reader(self._sure, (word for s in spellings for word in s.strip("*").split()))

    @cached_property
    def _index(self) -> Index:
        return Index(self.terms)

    @cached_property
    def _without_cues(self) -> Index:
        return Index([replace(term, cues=()) for term in self.terms])

    @cached_property
    def _in_hashtags(self) -> Index:
        def anywhere(phrases: Sequence[str]) -> tuple[str, ...]:
            found = []
            for phrase in phrases:
                closed = phrase.strip("*").replace(" ", "")
                # A short phrase may only open the tag: "e juice" is not in #thejuicebox.
                opens = " " in phrase and len(closed) < _SHORTEST_PHRASE_IN_HASHTAG
                if len(closed) >= _SHORTEST_IN_HASHTAG:
                    found.append(f"{closed}*" if opens else f"*{closed}*")
                elif "*" in phrase:
                    found.append(phrase)
            return tuple(found)

        return Index(
            [
                Term(term.name, anywhere(term.spellings), exceptions=anywhere(term.exceptions))
                for term in self.terms
                if not term.cues
            ]
        )


def _literal(phrases: Sequence[str]) -> list[str]:
    """The phrases without wildcards. A wildcard that stands alone gives its regular endings."""
    forms = [phrase.strip("*").replace(f" {BREAK} ", " ") for phrase in phrases]
    if len(phrases) == 1 and phrases[0].endswith("*"):
        forms = inflect(forms[0], verbs=True)
    return [form for form in dict.fromkeys(forms) if not _IDLE_ENDING.search(form)]


def load_lexicon(settings: LexiconSettings | None = None, accepted: Sequence[str] = ()) -> Lexicon:
    """The lexicon that the settings describe, with the terms that analysts have accepted."""
    settings = settings or LexiconSettings()
    parser = Parser()
    terms = []
    for name in dict.fromkeys(settings.bundled):
        terms += parser.parse(bundled_rows(BUNDLED / f"{name}.txt"))
    for path in settings.files:
        if not (added := parser.parse(read_rows(path))):
            raise UserError(f"The lexicon {path} holds no terms.")
        terms += added
    terms += parser.parse(entry_rows(settings.terms, "lexicon.terms"))
    for unwanted in parser.parse(entry_rows(settings.remove, "lexicon.remove")):
        terms = _without(terms, unwanted)
    terms += parser.parse(entry_rows(accepted, "Accepted terms"))
    if not terms:
        raise UserError(
            "The lexicon is empty. Set lexicon.bundled, lexicon.files or lexicon.terms."
        )
    return Lexicon(terms)


def _without(terms: list[Term], unwanted: Term) -> list[Term]:
    """Drop the terms of that name or, if there are none, only that spelling."""
    if any(term.name == unwanted.name for term in terms):
        return [term for term in terms if term.name != unwanted.name]
    bare = Index([replace(term, cues=()) for term in terms])
    owners = {hit.name for hit in bare.find(line_of([unwanted.spellings[0].strip("*")]))}
    if not owners:
        raise UserError(f'lexicon.remove: "{unwanted.name}" is not in the lexicon.')
    return [
        replace(
            term,
            spellings=tuple(s for s in term.spellings if s not in unwanted.spellings),
            exceptions=term.exceptions + unwanted.spellings,  # for a wildcard that covers it
        )
        if term.name in owners
        else term
        for term in terms
    ]
