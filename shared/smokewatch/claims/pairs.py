"""Pairs each item in a post with the conditions near it. A model then judges each pair."""

import heapq
import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from smokewatch.claims import vocabulary
from smokewatch.lexicon.index import Index, line_of
from smokewatch.lexicon.spelling import split
from smokewatch.text import plain, without_addresses

MAX_PAIRS = 16
MAX_DISTANCE = 400  # characters between an item and a condition
_NEIGHBOURS = 8  # conditions on each side of an item
_SENTENCE_COST = 60  # a sentence's end between them counts as this many characters in ranking

_TOKEN = re.compile(r"&#?\w{2,6};|(?:[^\W_]|[\u00ad\u0300-\u036f\u200b-\u200d\u2060\ufeff])+|\S")
_SENTENCE_END = re.compile(r"[.!?]\s|\n")
_STOPPING = re.compile(
    r"\b(?:quit(?:s|t?ing|ted)?|stop(?:s|ped|ping)?|(?:g[ai]ve[sn]?|giving) up|kick(?:ed|ing)"
    r"|cut(?:s|ting)?(?: out| back on| down on)?|ditch(?:ed|ing)?|dropp(?:ed|ing)|avoiding"
    r"|eliminat(?:ed|ing)|abstaining from|no(?: more)?|(?<!ward )off(?: of)?|without)"
    r"(?: (?:the|my|all|using|eating|drinking|chewing))?[ #]+\Z",
    re.IGNORECASE,
)
_STOPPED = re.compile(r"[ -](?:cessation|abstinence|bans?|free)\b", re.IGNORECASE)
# The form that an item comes in: "ginger tea" is counted under ginger.
_FORMS = {"tea", "juice", "oil", "extract", "supplement", "seed", "food", "fruit", "diet", "water"}


@dataclass(frozen=True, slots=True)
class Mention:
    """An item or a condition, as `text[start:end]`, and the name that it is counted under."""

    start: int
    end: int
    text: str
    group: str


class Pair(NamedTuple):
    item: Mention
    condition: Mention


def find_pairs(text: str) -> list[Pair]:
    """The likeliest pairs, in the order of the text: the nearest one for each wording."""
    if not vocabulary.conditions().find(line_of(split(plain(text).lower()))):
        return []
    post = _Post(text)
    conditions = post.join(post.find(vocabulary.conditions()))
    starts = [condition.start for condition in conditions]
    ends = [condition.end for condition in conditions]
    # An item inside a condition is no item: "blood sugar", "popcorn lung".
    items = [
        item
        for item in post.find(vocabulary.items())
        if bisect_right(ends, item.start) == bisect_left(starts, item.end)
    ]
    items = [post.with_stopping(item) for item in post.join(items)]
    # "Quitting" is an item of its own only where nothing follows to say what was given up.
    items = [
        item
        for item, following in zip(items, [*items[1:], None], strict=False)
        if following is None or following.start >= item.end
    ]

    nearest: dict[tuple[str, str], tuple[int, Pair]] = {}
    for item in items:
        place = bisect_left(starts, item.start)
        first = max(bisect_left(ends, item.start - MAX_DISTANCE), place - _NEIGHBOURS)
        last = min(bisect_right(starts, item.end + MAX_DISTANCE), place + _NEIGHBOURS)
        for condition in conditions[first:last]:
            between = text[min(item.end, condition.end) : max(item.start, condition.start)]
            cost = len(between) + _SENTENCE_COST * len(_SENTENCE_END.findall(between))
            key = item.text.lower(), condition.text.lower()
            if key not in nearest or cost < nearest[key][0]:
                nearest[key] = cost, Pair(item, condition)
    best = heapq.nsmallest(MAX_PAIRS, nearest.values(), key=lambda ranked: ranked[0])
    return sorted((pair for _, pair in best), key=lambda p: (p.item.start, p.condition.start))


class _Post:
    """A text's normalised words, each with its place in the original."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._words: list[str] = []
        self._spans: list[tuple[int, int]] = []
        for token in _TOKEN.finditer(without_addresses(text)):
            for word in split(plain(token[0]).lower()):
                self._words.append(word)
                self._spans.append(token.span())
        self._line = line_of(self._words)
        self._offsets = list(accumulate((len(word) + 1 for word in self._words), initial=1))

    def find(self, index: Index) -> list[Mention]:
        mentions: list[Mention] = []
        for hit in index.find(self._line):
            first = bisect_right(self._offsets, hit.start) - 1
            last = bisect_left(self._offsets, hit.end) - 1
            start, end = self._spans[first][0], self._spans[last][1]
            if not mentions or start >= mentions[-1].end:  # two wildcards can share a word
                group = self._words[last] if hit.name == "other" else hit.name
                mentions.append(self._mention(start, end, group))
        return mentions

    def join(self, mentions: list[Mention]) -> list[Mention]:
        """Make one mention of a compound, such as "ginger tea" or "tobacco smoke"."""
        joined: list[Mention] = []
        for mention in mentions:
            before = joined[-1] if joined else None
            if (
                before is None
                or self._text[before.end : mention.start] not in (" ", "-")
                or before.group == "quitting"
                or before.text.count(" ") > 1
                or len(before.text) > 40
            ):
                joined.append(mention)
            else:
                is_form = mention.group in _FORMS or mention.group == "illness"
                group = before.group if is_form else mention.group
                joined[-1] = self._mention(before.start, mention.end, group)
        return joined

    def with_stopping(self, item: Mention) -> Mention:
        """Widen "smoking" to "gave up smoking", which has the opposite effects."""
        if item.group.startswith("quitting"):
            return item
        group = f"quitting {item.group}"
        if before := _STOPPING.search(self._text, max(0, item.start - 30), item.start):
            return self._mention(before.start(), item.end, group)
        after = _STOPPED.match(self._text, item.end)
        if after and item.group in vocabulary.TOBACCO_ITEMS:
            return self._mention(item.start, after.end(), group)
        return item

    def _mention(self, start: int, end: int, group: str) -> Mention:
        return Mention(start, end, self._text[start:end], group)
