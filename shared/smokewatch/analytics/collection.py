"""What each source collected on each day: its denominator, its gaps and its lexicons."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from itertools import groupby, pairwise

from sqlalchemy import Connection, func, select

from smokewatch.analytics import state
from smokewatch.analytics.days import UNDATED, Step, midnight, period_of, shift
from smokewatch.analytics.filters import Filters, source_names
from smokewatch.store import coverage
from smokewatch.store.analytics_schema import daily_versions
from smokewatch.store.schema import accepted_terms, dead_letters, seen, sources
from smokewatch.store.sources import day_of
from smokewatch.store.sql import AnyRow
from smokewatch.work import Context

DAY = timedelta(days=1)
MIN_HISTORY = 7  # collected days, before a source is tested

# An archive does not say when its collector was down. A run of empty days counts as a gap if the
# weeks before it would have filled it with this many posts, or if it lasts as long as those weeks.
MISSED_POSTS = 10
LOOK_BACK = 28
# The share of a live day that must be collected for it to serve as history. A rate needs only a
# fair sample, but a count needs nearly all.
SHARE_FOR_RATE = 0.25
SHARE_FOR_COUNT = 0.9
# A reconnection leaves a gap of seconds, which no chart of days can show.
SHORTEST_GAP = timedelta(minutes=5)


@dataclass
class Collection:
    """One source's days. A day that is not in `shares` is missing data."""

    source: str
    live: bool = False
    posts: dict[date, int] = field(default_factory=dict)
    seen: dict[date, int] | None = None  # None where there is no denominator
    shares: dict[date, float] = field(default_factory=dict)
    spans: list[coverage.Span] = field(default_factory=list)
    lexicons: dict[date, set[str]] = field(default_factory=dict)
    # An archive's days with no post, when another source has some. A post is stored once, so
    # where two files overlap, the second looks empty.
    doubtful: set[date] = field(default_factory=set)

    def exposure(self, day: date) -> float:
        """What a day's counts are in proportion to: 0 if they cannot be judged."""
        if day not in self.shares:
            return 0
        if self.seen is None:
            return 1
        # Posts are stored a moment before the total that holds them.
        return total if (total := self.seen.get(day, 0)) >= self.posts.get(day, 0) else 0

    def is_history(self, day: date) -> bool:
        enough = SHARE_FOR_COUNT if self.seen is None else SHARE_FOR_RATE
        whole = self.shares.get(day, 0) >= enough and day not in self.doubtful
        return whole and self.exposure(day) > 0

    def lexicon_changes(self) -> Iterator[tuple[date, str]]:
        """Each version, on a day when the week of posts before it had not used it."""
        days = sorted(self.lexicons)
        for index, day in enumerate(days[1:], 1):
            recent = set().union(*(self.lexicons[d] for d in days[max(index - 7, 0) : index]))
            for version in sorted(self.lexicons[day] - recent):
                yield day, version


@dataclass(frozen=True)
class Gap:
    source: str
    start: datetime
    end: datetime


@dataclass(frozen=True)
class LexiconChange:
    day: date
    source: str
    version: str
    accepted: tuple[str, ...]


@dataclass(frozen=True)
class SourceHealth:
    source: str
    live: bool
    prefiltered: bool
    state: str  # "archive", "unwatched" (it has no heartbeat), or as in store.coverage.Health
    reason: str | None
    last_heard: datetime | None
    first_day: date | None
    last_day: date | None
    posts: int
    undated: int
    seen: int | None
    rejected: int
    days_collected: int
    enough_history: bool


@dataclass(frozen=True)
class Versions:
    models: tuple[str, ...]
    lexicons: tuple[str, ...]


def collections(db: Connection, source: str | None = None) -> list[Collection]:
    """Whole sources, since whether a day is missing depends on the days around it."""
    only = Filters(source=source)
    known = {row.name: row for row in db.execute(select(sources))}
    found = {
        name: Collection(name, live=name in known and known[name].live)
        for name in ([source] if source else source_names(db))
    }
    c = daily_versions.c
    query = select(c.source, c.day, c.lexicon_version, func.sum(c.posts))
    query = query.where(*only.on(daily_versions)).group_by(c.day, c.source, c.lexicon_version)
    for name, day, lexicon, posts in db.execute(query):
        one = found[name]
        one.posts[day] = one.posts.get(day, 0) + posts
        one.lexicons.setdefault(day, set()).add(lexicon)

    number = (seen.c.hour - (seen.c.hour % 24 + 24) % 24).label("number")  # rounds down before 1970
    busy = {day for one in found.values() for day in one.posts}
    expired = date.fromordinal(state.number(db, "expired") or 1)
    for name, one in found.items():
        if name in known and not known[name].prefiltered:
            totals = select(number, func.sum(seen.c.posts)).where(seen.c.source == name)
            rows = db.execute(totals.group_by(number))
            one.seen = {day_of(hour): int(total) for hour, total in rows} or None
        one.spans = coverage.spans(db, name) if one.live else []
        one.shares = _shares(one.spans) or archive_shares(one.posts | (one.seen or {}))
        if not one.live:
            one.doubtful = (one.shares.keys() & busy) - one.posts.keys()
        # Retention takes the posts and leaves the totals. An archive's all go at once.
        if expired > UNDATED and (one.live or not one.posts):
            one.shares = {day: s for day, s in one.shares.items() if one.live and day > expired}
    return list(found.values())


def archive_shares(totals: Mapping[date, int]) -> dict[date, float]:
    """The days of a source that records no coverage, less the empty runs that must be gaps."""
    days = sorted(totals)
    shares = dict.fromkeys(days, 1.0)
    for before, after in pairwise(days):
        if 0 < (empty := (after - before).days - 1) < LOOK_BACK:
            length = min(LOOK_BACK, (before - days[0]).days + 1)
            recent = [shift(before, -age) for age in range(length)]
            usual = [totals.get(day, 0) for day in recent if day in shares]
            if sum(usual) / len(usual) * empty < MISSED_POSTS:
                shares |= {shift(before, ahead + 1): 1.0 for ahead in range(empty)}
    return shares


def _shares(spans: Iterable[coverage.Span]) -> dict[date, float]:
    shares: defaultdict[date, float] = defaultdict(float)
    for start, end in spans:
        while start < end:
            until = min(end, midnight(start.date()) + DAY)
            shares[start.date()] += (until - start) / DAY
            start = until
    return dict(shares)


def gaps(db: Connection, filters: Filters) -> list[Gap]:
    """The times that a source missed, between its first and its last."""
    first, last = filters.days
    opens, closes = midnight(first), midnight(shift(last, 1))
    found = []
    for one in collections(db, filters.source):
        missed = [(before.end, after.start) for before, after in pairwise(one.spans)]
        if not one.spans:
            missed = [(midnight(a) + DAY, midnight(b)) for a, b in pairwise(sorted(one.shares))]
        found += [
            Gap(one.source, max(start, opens), min(end, closes))
            for start, end in missed
            if end - start >= SHORTEST_GAP and end > opens and start < closes
        ]
    return found


def lexicon_changes(db: Connection, filters: Filters) -> list[LexiconChange]:
    accepted = db.execute(select(accepted_terms).order_by(accepted_terms.c.term)).all()
    first, last = filters.days
    changes = [
        LexiconChange(
            day, one.source, version, tuple(t.term for t in accepted if t.accepted_at.date() == day)
        )
        for one in collections(db, filters.source)
        for day, version in one.lexicon_changes()
        if first <= day <= last
    ]
    return sorted(changes, key=lambda change: change.day)


def source_health(db: Connection, context: Context) -> list[SourceHealth]:
    c = daily_versions.c
    query = select(c.source, func.sum(c.posts)).where(c.day == UNDATED).group_by(c.source)
    undated = dict(db.execute(query).all())
    query = select(dead_letters.c.source, func.count()).group_by(dead_letters.c.source)
    rejected = dict(db.execute(query).all())
    beats = {health.source: health for health in coverage.health(db, context)}
    rows = []
    for one in collections(db):
        beat, last = beats.get(one.source), max(one.shares, default=None)
        recent = (shift(last, -age) for age in range(1, 2 * LOOK_BACK + 1)) if last else ()
        rows.append(
            SourceHealth(
                source=one.source,
                live=one.live,
                prefiltered=one.seen is None,
                state=beat.state if beat else "unwatched" if one.live else "archive",
                reason=beat.reason if beat else None,
                last_heard=beat.heard_at if beat else None,
                first_day=min(one.shares, default=None),
                last_day=last,
                posts=sum(one.posts.values()) + undated.get(one.source, 0),
                undated=undated.get(one.source, 0),
                seen=sum(one.seen.values()) if one.seen else None,
                rejected=rejected.get(one.source, 0),
                days_collected=len(one.shares),
                enough_history=sum(map(one.is_history, recent)) >= MIN_HISTORY,
            )
        )
    return rows


def versions(db: Connection, filters: Filters) -> Versions:
    """The models and lexicons that judged the posts of these dates and this source."""
    query = select(*daily_versions.c["model_version", "lexicon_version"]).distinct()
    return _versions(db.execute(query.where(*filters.on(daily_versions, undated=True))).all())


def versions_by_day(db: Connection, filters: Filters, step: Step = "day") -> dict[date, Versions]:
    query = select(*daily_versions.c["model_version", "lexicon_version", "day"]).distinct()
    rows = db.execute(
        query.where(*filters.on(daily_versions, undated=True)).order_by(daily_versions.c.day)
    )
    return {
        day: _versions(list(some)) for day, some in groupby(rows, lambda r: period_of(r.day, step))
    }


def _versions(rows: Sequence[AnyRow]) -> Versions:
    models, lexicons = (tuple(sorted({row[n] for row in rows} - {""})) for n in (0, 1))
    return Versions(models, lexicons)
