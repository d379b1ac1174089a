"""The language of topics and searches. docs/signals.md gives its syntax."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from smokewatch.errors import UserError
from smokewatch.events import digest
from smokewatch.labels import CATEGORIES, PRODUCTS, STATUSES
from smokewatch.text import words

MAX_CHARS = 4_000
MAX_DEPTH = 8
MAX_WORD_CHARS = 60
TAG = "§"  # in no word, so no text can pass for a label

# Severity is not among them, since a count of matches would give it away.
_LABELS = {"category": CATEGORIES, "product": PRODUCTS, "status": STATUSES}
_PIECE = re.compile(r'[(),]|-(?=\S)|"[^"]*"\*?|"|[^\s(),"]+')
_STRAY_MARKS = re.compile(r"(?<!\S)[-–—.;:!?'+/]+(?!\S)")
_SYNONYMS = str.maketrans("“”„|", '""",')


@dataclass(frozen=True)
class Phrase:
    tokens: tuple[str, ...]
    prefix: bool = False


@dataclass(frozen=True)
class Every:
    parts: tuple[Query, ...]


@dataclass(frozen=True)
class Either:
    parts: tuple[Query, ...]


@dataclass(frozen=True)
class Not:
    part: Query


type Query = Phrase | Every | Either | Not
type Test = Callable[[str, set[str]], bool]


@lru_cache(maxsize=10_000)
def tag(name: str) -> str:
    """The token by which the index knows a label, such as `product:hookah`."""
    return TAG + digest(name)[:14]


def tagged(*names: str) -> list[Query]:
    return [Phrase((tag(name),)) for name in names]


def words_of(text: str) -> list[str]:
    return [word[:MAX_WORD_CHARS] for word in words(text)]


def bare(tokens: str) -> str:
    """Tokens as a query meets them: a hashtag is its word, and an apostrophe parts two words."""
    return tokens.replace("#", "").replace("'", " ")


def parse(text: str) -> Query:
    if len(text) > MAX_CHARS:
        raise UserError(f"A query may have up to {MAX_CHARS:,} characters.")
    pieces = _PIECE.findall(_STRAY_MARKS.sub("", text.translate(_SYNONYMS)))[::-1]
    query = _either(pieces, 0)
    if pieces:
        raise UserError("The query closes a bracket that it never opened.")
    return query


def _either(pieces: list[str], depth: int) -> Query:
    parts = [_every(pieces, depth)]
    while pieces and pieces[-1] != ")":
        while pieces and pieces[-1].lower() in ("or", ","):
            pieces.pop()
        parts.append(_every(pieces, depth))
    flat = [one for part in parts for one in (part.parts if isinstance(part, Either) else [part])]
    return flat[0] if len(flat) == 1 else Either(tuple(flat))


def _every(pieces: list[str], depth: int) -> Query:
    parts = [_operand(pieces, depth)]
    while pieces and pieces[-1].lower() not in ("or", ",", ")"):
        if pieces[-1].lower() in ("and", "&"):
            pieces.pop()
        parts.append(_operand(pieces, depth))
    return parts[0] if len(parts) == 1 else Every(tuple(parts))


def _operand(pieces: list[str], depth: int) -> Query:
    if depth > MAX_DEPTH:
        raise UserError(f"A query may nest {MAX_DEPTH} deep at most.")
    piece = pieces.pop() if pieces else ")"
    if piece.lower() in (")", ",", "and", "or"):
        raise UserError('The query lacks a word. To look for AND, OR or NOT, put it in "quotes".')
    if piece.lower() in ("-", "not"):
        return Not(_operand(pieces, depth + 1))
    if piece == "(":
        inner = _either(pieces, depth + 1)
        if not pieces:
            raise UserError("The query leaves a bracket open.")
        pieces.pop()
        return inner
    if piece == '"':
        raise UserError("The query leaves a quotation mark open.")
    if label := re.fullmatch(r"([a-z]+):(\w*)", piece.lower()):
        if label[1] not in _LABELS:
            raise UserError(f"A query can ask for these labels: {', '.join(_LABELS)}.")
        if label[2] not in _LABELS[label[1]]:
            raise UserError(f"{label[1]} must be one of: {', '.join(_LABELS[label[1]])}.")
        return tagged(label[0])[0]
    return _phrase(piece)


def _phrase(piece: str) -> Query:
    text = piece.replace('"', "")
    tokens = tuple(bare(" ".join(words_of(text))).split())
    if not tokens:
        raise UserError("A query looks for words. Links, handles, emoji and marks are not indexed.")
    if "*" in text[:-1] or (text.endswith("*") and len(tokens[-1]) < 3):
        raise UserError("A * goes at the end of a word, after three letters or more.")
    if text.endswith("*"):
        return Phrase(tokens, prefix=True)
    *first, last = tokens
    if len(last) < 3 or not last.isalpha():
        return Phrase(tokens)
    plural = re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(s|x|[cs]h)$", r"\1e", last)) + "s"
    return Either((Phrase(tokens), Phrase((*first, plural))))


def matcher(query: Query) -> Test:
    """Tests a post's `bare` tokens as the search index would.

    They are given twice: as a line with a space at each end, and as a set.
    """
    if isinstance(query, Phrase):
        return _any_of([query])
    if isinstance(query, Not):
        inner = matcher(query.part)
        return lambda line, tokens: not inner(line, tokens)
    if isinstance(query, Every):
        return _until(False, [matcher(part) for part in query.parts])
    phrases = _any_of([part for part in query.parts if isinstance(part, Phrase)])
    others = [matcher(part) for part in query.parts if not isinstance(part, Phrase)]
    return _until(True, [phrases, *others]) if others else phrases


def _until(decisive: bool, tests: list[Test]) -> Test:
    def test(line: str, tokens: set[str]) -> bool:
        for one in tests:  # three times as fast as any() over a generator
            if one(line, tokens) is decisive:
                return decisive
        return not decisive

    return test


def _any_of(phrases: list[Phrase]) -> Test:
    """Every post meets every topic, so a set of first words spares most of them the pattern."""
    stems = [f" {p.tokens[0]}" for p in phrases if p.prefix and len(p.tokens) == 1]
    firsts = {p.tokens[0] for p in phrases if not p.prefix or len(p.tokens) > 1}
    ways = (re.escape(" ".join(p.tokens)) + ("" if p.prefix else " ") for p in phrases)
    search = re.compile(f" (?:{'|'.join(ways)})").search

    def test(line: str, tokens: set[str]) -> bool:
        for stem in stems:
            if stem in line:
                return True
        return not firsts.isdisjoint(tokens) and search(line) is not None

    return test
