"""Real posts, and the firehose that is mixed from them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import count, cycle
from pathlib import Path
from random import Random

from smokewatch.lexicon import load_lexicon
from smokewatch.text import fingerprint
from training.corpus import read_set, trained_ids

ONE_IN = 100  # posts of the firehose match
AUTHORS = 1999
WORD = re.compile(r"\w+")


@cache
def plain_terms() -> list[str]:
    """What a peer is given of the lexicon: the terms that need no cue, spelled out."""
    return [keyword.text for keyword in load_lexicon().keywords() if not keyword.cues]


def _judged(texts: list[str], *, matching: bool) -> list[str]:
    """The texts that the lexicon and a word set both keep, or both drop."""
    found, words = load_lexicon().match_many(texts), frozenset(plain_terms())
    return [
        text
        for at, text in enumerate(texts)
        if (at in found) == matching and words.isdisjoint(WORD.findall(text.lower())) != matching
    ]


@cache
def tobacco_tweets(data: Path) -> list[str]:
    """Shuffled, and without copies, which smokewatch would answer from its cache.

    The network leaves early on posts that it was trained on, so those come last. Each source
    keeps its share of the whole set for as long as it has others.
    """
    rows = [
        row for row in read_set(data, "unlabelled/tobacco") if not row["id"].startswith("reddit")
    ]
    ids = trained_ids(data)
    trained = {fingerprint(row["text"]) for row in rows if row["id"] in ids}
    distinct = list({fingerprint(row["text"]): row for row in rows}.values())
    Random(0).shuffle(distinct)
    by_source = defaultdict(list)
    for row in distinct:
        by_source[row["id"].partition(":")[0]].append(row["text"])
    ranked = []
    for texts in by_source.values():
        flagged = [(fingerprint(text) in trained, text) for text in _judged(texts, matching=True)]
        flagged.sort(key=lambda pair: pair[0])
        ranked += [(known, at / len(flagged), text) for at, (known, text) in enumerate(flagged)]
    return [text for _, _, text in sorted(ranked)]


@cache
def ordinary_posts(data: Path) -> list[str]:
    rows = read_set(data, "unlabelled/tweets") + read_set(data, "unlabelled/bluesky")
    texts = _judged([row["text"] for row in rows if row["text"].strip()], matching=False)
    Random(0).shuffle(texts)
    return texts


def firehose(data: Path) -> Iterator[dict[str, str]]:
    """Rows of which one in a hundred matches. Only the ordinary posts ever come round again."""
    ordinary = cycle(ordinary_posts(data))
    numbers = count()
    for match in tobacco_tweets(data):
        for text in [*(next(ordinary) for _ in range(ONE_IN - 1)), match]:
            number = next(numbers)
            yield {"id": str(number), "author": f"u{number % AUTHORS}", "text": text}
