"""The lexicon as rules for X's filtered stream, which has no wildcards."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from smokewatch.errors import UserError
from smokewatch.lexicon.lexicon import Keyword
from smokewatch.settings.sources import XSettings

OR = " OR "


def build_rules(
    keywords: Sequence[Keyword], languages: Sequence[str], settings: XSettings
) -> list[str]:
    """Rules that match a post if it holds a keyword and, where that needs one, a cue."""
    codes = dict.fromkeys(language[:2].lower() for language in languages)
    # X bills for a post in another language although it would be skipped.
    suffix = f" ({OR.join(f'lang:{code}' for code in codes)})" if codes else ""
    room = settings.max_rule_length - len(suffix)

    plain = {keyword.text for keyword in keywords if not keyword.cues}
    by_cues: dict[tuple[str, ...], set[str]] = {}
    for keyword in keywords:
        by_cues.setdefault(keyword.cues, set()).add(keyword.text)

    rules = list(_groups(_needed(plain, set()), room))
    for cues, texts in by_cues.items():
        some_cues = _needed(set(cues), plain)
        for group in _groups(_needed(texts, plain), room // 2):
            rules += [f"{group} {some}" for some in _groups(some_cues, room - _length(group) - 1)]
    if len(rules) > settings.max_rules:
        raise UserError(
            f"The lexicon needs {len(rules):,} rules on X, and sources.x.max_rules is "
            f"{settings.max_rules:,}. Remove terms, or raise it if your plan allows."
        )
    return [rule + suffix for rule in rules]


def _needed(texts: set[str], matched: set[str]) -> list[str]:
    """Leave out a phrase that holds one of the others, or one that is `matched` anyway."""

    def is_covered(text: str) -> bool:
        words = text.split()
        parts = {" ".join(words[a:b]) for a, b in combinations(range(len(words) + 1), 2)}
        return bool(parts & matched or (parts - {text}) & texts)

    return [text for text in texts if not is_covered(text)]


def _groups(texts: Iterable[str], room: int) -> Iterator[str]:
    """The alternatives, packed into as few brackets of at most `room` characters as will do."""
    group = ""
    for literal in sorted(map(_literal, texts)):
        if _length(literal) + 2 > room:
            raise UserError("A term of the lexicon is too long for sources.x.max_rule_length.")
        if group and _length(group + OR + literal) + 2 > room:
            yield f"({group})"
            group = ""
        group = group + OR + literal if group else literal
    if group:
        yield f"({group})"


def _literal(text: str) -> str:
    """A term is never read as an operator."""
    if text.isalnum() and text.lower() not in ("or", "and"):
        return text
    return '"' + text.replace("\\", " ").replace('"', '\\"') + '"'


def _length(text: str) -> int:
    # X does not say how it counts an emoji, so take the longest reading.
    return len(text.encode())
