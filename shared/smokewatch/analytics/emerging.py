"""Finds the words whose share of tobacco posts has risen, over a day or over a week."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date
from itertools import chain, product
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, case, func, select

from smokewatch.analytics.days import shift
from smokewatch.analytics.sources import MIN_HISTORY, Collection
from smokewatch.lexicon import Lexicon
from smokewatch.settings.signals import SignalsSettings
from smokewatch.store.analytics_schema import daily_words, emerging_terms
from smokewatch.store.sql import chunks

WINDOWS = (1, 7)
BASELINE = 28  # days, which end where the window begins
# Words come in bursts, and a word has too little history to say by how much.
DISPERSION = 0.15
# However quiet the day, any of this many words might have come up by chance.
VOCABULARY = 5_000
ON_THE_DAY = 2  # posts, without which a word is not looked at

type Row = dict[str, Any]
type Sources = tuple[str, ...]  # that share a history
c = daily_words.c


# Built once, since they are run for every day of an archive.
_DAYS = [
    c.source.in_(bindparam("sources", expanding=True)),
    c.day.in_(bindparam("days", expanding=True)),
]
_TOTALS = select(c.day, func.sum(c.posts)).where(*_DAYS, c.word == "").group_by(c.day)
_AGES = [ages for n in WINDOWS for ages in ((0, n - 1), (n, n + BASELINE - 1))]
_SUMS = (
    select(
        c.word,
        *(
            func.sum(
                case((c.day.between(bindparam(f"d{old}"), bindparam(f"d{new}")), c.posts), else_=0)
            )
            for new, old in _AGES
        ),
    )
    .where(*_DAYS, c.word.in_(bindparam("words", expanding=True)))
    .group_by(c.word)
)


class Window(NamedTuple):
    days: int
    posts: int
    baseline_posts: int


def rising(
    db: Connection, day: date, collected: list[Collection], settings: SignalsSettings
) -> list[Row]:
    """Rows for `emerging_terms`. As with signals, each source is compared with its own past."""
    days = [shift(day, -age) for age in range(BASELINE + max(WINDOWS))]
    windows: dict[Sources, list[Window]] = {}
    for one in collected:
        sources = tuple(sorted({name for past in days for name in one.sources_on(past)}))
        if sources and (usable := _windows(db, sources, days)):
            windows[sources] = usable
    query = select(c.word).where(c.source.in_([*chain(*windows)]), c.day == day, c.word != "")
    words = db.scalars(query.group_by(c.word).having(func.sum(c.posts) >= ON_THE_DAY)).all()

    observed: defaultdict[tuple[str, int], Counter[Sources]] = defaultdict(Counter)
    expected: defaultdict[tuple[str, int], float] = defaultdict(float)
    evidence: defaultdict[tuple[str, int], float] = defaultdict(float)
    for sources, some in product(windows, chunks(words)):
        held = _sums(db, sources, days, some)
        for window in windows[sources]:
            index = WINDOWS.index(window.days)
            for word in some:
                now, before = held[word][2 * index : 2 * index + 2] if word in held else (0, 0)
                before += 0.5 / len(windows)  # a new word is unlikely, not impossible
                key = word, window.days
                observed[key][sources] = now
                expected[key] += before * window.posts / window.baseline_posts
                evidence[key] += before

    keys = [
        key
        for key, counts in observed.items()
        if counts.total() >= max(settings.min_posts, settings.term_ratio * expected[key])
    ]
    if not keys:
        return []

    import numpy as np

    from smokewatch.analytics.forecast import tail
    from smokewatch.psycholinguistics import profile

    chances = tail(
        np.array([observed[key].total() for key in keys], float),
        np.array([expected[key] for key in keys]),
        np.array([DISPERSION + 1 / evidence[key] for key in keys]),
    )
    rows: dict[str, Row] = {}
    for chance, key in sorted(zip(chances, keys, strict=True), reverse=True):
        if chance <= settings.alpha / max(len(observed), VOCABULARY):
            rows[key[0]] = {
                "day": day,
                "term": key[0],
                "days": key[1],
                "observed": observed[key].total(),
                "expected": round(expected[key], 2),
                "sources": sorted(chain(*+observed[key])),
            }
    # A template that many people fill in makes even "for" rise.
    return [rows[term] for term in sorted(rows) if not profile(term)["function_words"]]


def _sums(
    db: Connection, sources: Sources, days: list[date], words: Sequence[str]
) -> dict[str, Any]:
    """Each word's posts in each window, and in the baseline before it."""
    values = {f"d{age}": days[age] for ages in _AGES for age in ages}
    rows = db.execute(_SUMS, {"sources": sources, "days": days, "words": words} | values).all()
    return {row[0]: row[1:] for row in rows}


def _windows(db: Connection, sources: Sources, days: list[date]) -> list[Window]:
    """Those for which the source has posts, and enough history before them."""
    posts = dict(db.execute(_TOTALS, {"sources": sources, "days": days}).all())
    windows = []
    for length in WINDOWS:
        now = sum(posts.get(day, 0) for day in days[:length])
        before = [posts[day] for day in days[length : length + BASELINE] if day in posts]
        if now and len(before) >= MIN_HISTORY:
            windows.append(Window(length, now, sum(before)))
    return windows


def save(db: Connection, day: date, rows: list[Row]) -> None:
    db.execute(emerging_terms.delete().where(emerging_terms.c.day == day))
    if rows:
        db.execute(emerging_terms.insert(), rows)


def misjudged(db: Connection, lexicon: Lexicon) -> dict[bool, list[str]]:
    """The stored terms that this lexicon newly knows (True) or no longer knows (False)."""
    wrong: dict[bool, list[str]] = {True: [], False: []}
    for term, known in db.execute(select(*emerging_terms.c["term", "known"]).distinct()):
        if lexicon.knows(term) != known:
            wrong[not known].append(term)
    return wrong
