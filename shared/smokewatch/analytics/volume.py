"""How many posts there were, and how many of each 10,000 seen."""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from itertools import accumulate
from typing import Literal

from sqlalchemy import Connection, case, func, literal, select

from smokewatch.analytics.days import UNDATED, Step, period_of
from smokewatch.analytics.filters import Filters
from smokewatch.analytics.sources import collections
from smokewatch.analytics.topics import topics
from smokewatch.events import Count
from smokewatch.store.analytics_schema import daily_counts

RATE_PER = 10_000
STRAY_SHARE = 0.01

c = daily_counts.c


@dataclass(frozen=True)
class Span:
    first: date | None
    last: date | None
    # The same without stray dates: a stream carries a few posts that claim to be years old.
    usual_first: date | None
    usual_last: date | None
    posts: int
    undated: int


@dataclass(frozen=True)
class Volume:
    day: date
    series: str
    posts: int
    seen: int | None
    rate: float | None


@dataclass(frozen=True)
class Total:
    series: str
    posts: int


def span(db: Connection, filters: Filters | None = None) -> Span:
    """The dates that hold data, whichever dates the filters ask for."""
    whole = (filters or Filters()).but(start=None, end=None)
    query = select(c.day, func.sum(c.posts)).where(*whole.on(daily_counts, undated=True))
    posts = dict(db.execute(query.group_by(c.day).order_by(c.day)).all())
    undated = posts.pop(UNDATED, 0)
    if not posts:
        return Span(None, None, None, None, undated, undated)
    days, total = list(posts), sum(posts.values())
    usual = [
        day
        for day, so_far in zip(days, accumulate(posts.values()), strict=True)
        if so_far > total * STRAY_SHARE and so_far - posts[day] < total * (1 - STRAY_SHARE)
    ]
    length = usual[-1] - usual[0]
    first = days[0] if (usual[0] - days[0]).days <= max(length.days, 31) else usual[0]
    last = days[-1] if (days[-1] - usual[-1]).days <= max(length.days, 31) else usual[-1]
    return Span(days[0], days[-1], first, last, total + undated, undated)


def volume(
    db: Connection,
    filters: Filters,
    by: Literal["category", "product", "source", "total"] = "category",
    step: Step = "day",
) -> list[Volume]:
    """A day on which nothing was collected has no rows. Any other has one for each series."""
    first, last = filters.days
    periods: set[date] = set()
    seen: Counter[date] = Counter()
    by_source: Counter[tuple[date, str]] = Counter()
    rated: set[tuple[date, str]] = set()
    for one in collections(db, filters.source):
        for day in one.shares:
            if first <= day <= last:
                periods.add(period := period_of(day, step))
                by_source[period, one.source] += 0
                if one.seen is not None and one.exposure(day):
                    rated.add((day, one.source))
                    seen[period] += one.seen[day]
                    by_source[period, one.source] += one.seen[day]

    groups = [c.day, c.source, *([c[by]] if by in ("category", "product") else [])]
    label = literal("total") if by == "total" else c[by]
    query = select(c.day, c.source, label, func.sum(c.posts)).where(*filters.on(daily_counts))
    posts: Counter[tuple[date, str]] = Counter()
    of_seen: Counter[tuple[date, str]] = Counter()
    for day, source, series, count in db.execute(query.group_by(*groups)):
        periods.add(period := period_of(day, step))
        posts[period, series] += count
        of_seen[period, series] += count * ((day, source) in rated)

    names = sorted({series for _, series in posts})
    rows = []
    for key in ((period, series) for period in sorted(periods) for series in names):
        if by != "source" or key in by_source or key in posts:
            total = by_source[key] if by == "source" else seen[key[0]]
            rate = round(RATE_PER * of_seen[key] / total, 4) if total else None
            rows.append(Volume(*key, posts[key], total or None, rate))
    return rows


def totals(
    db: Connection,
    filters: Filters,
    by: Literal["category", "product", "source", "topic"] = "category",
) -> list[Total]:
    """Largest first. Undated posts count unless a date is asked for."""
    query = select(c[by], func.sum(c.posts)).group_by(c[by])
    names = [topic.name for topic in topics(db)] if by == "topic" and not filters.topic else []
    parts = [filters.but(topic=name) for name in names] or [filters]
    rows = [
        Total(*row)
        for part in parts
        for row in db.execute(query.where(*part.on(daily_counts, undated=True)))
    ]
    return sorted(rows, key=lambda row: (-row.posts, row.series))


def counts(db: Connection, filters: Filters) -> list[Count]:
    """Posts and distinct messages for each day, source and pair of labels. Undated come last."""
    seen = {one.source: one.seen or {} for one in collections(db, filters.source)}
    cell = c["day", "source", "category", "product"]
    distinct = case((c.standing <= filters.message_standing, c.posts), else_=0)
    query = (
        select(*cell, func.sum(c.posts).label("posts"), func.sum(distinct).label("distinct"))
        .where(*filters.but(distinct=False).on(daily_counts, undated=True))
        .group_by(*cell)
        .order_by(*cell)
    )
    rows = [
        Count.model_validate(
            row._asdict()
            | {
                "day": None if row.day == UNDATED else row.day,
                "seen": seen[row.source].get(row.day),
            }
        )
        for row in db.execute(query)
    ]
    return sorted(rows, key=lambda row: row.day is None)
