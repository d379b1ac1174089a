"""What each source collected on each day: its denominator, its gaps and its lexicons."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import pairwise

from sqlalchemy import Connection, func, select

from smokewatch.analytics import state
from smokewatch.analytics.days import UNDATED, midnight, shift
from smokewatch.analytics.filters import Filters, source_names
from smokewatch.store import coverage
from smokewatch.store.analytics_schema import daily_versions
from smokewatch.store.schema import seen, sources
from smokewatch.store.sources import day_of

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
# Archives that follow one another within this many days are taken for one collection.
SEQUEL_DAYS = 8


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
    sequels: list[Collection] = field(default_factory=list)  # its files, if it has several

    @property
    def names(self) -> list[str]:
        return [part.source for part in self.sequels] or [self.source]

    def sources_on(self, day: date) -> list[str]:
        return [part.source for part in self.sequels or [self] if day in part.posts]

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


def joined(collected: Iterable[Collection]) -> list[Collection]:
    """The same, with each run of daily or monthly files as one, so that they share a history."""
    runs: list[list[Collection]] = []
    ends: dict[int, date] = {}  # of the runs that a file could continue
    for one in sorted(collected, key=lambda one: (min(one.shares, default=UNDATED), one.source)):
        index = len(runs)
        if one.shares and not one.live:
            first = min(one.shares)
            fits = [
                (last, number)
                for number, last in ends.items()
                if 0 <= (first - last).days <= SEQUEL_DAYS
                and (runs[number][0].seen is None) == (one.seen is None)
            ]
            index = max(fits)[1] if fits else index
            ends[index] = max(one.shares)
        if index == len(runs):
            runs.append([])
        runs[index].append(one)
    return [run[0] if len(run) == 1 else _as_one(run) for run in runs]


def _as_one(run: list[Collection]) -> Collection:
    posts: Counter[date] = Counter()
    totals: Counter[date] = Counter()
    whole = Collection(run[0].source, posts=posts, sequels=run)
    for part in run:
        posts.update(part.posts)
        totals.update(part.seen or {})
        whole.doubtful |= part.doubtful
        for day, versions in part.lexicons.items():
            whole.lexicons.setdefault(day, set()).update(versions)
    whole.doubtful -= posts.keys()
    whole.seen = dict(totals) or None
    whole.shares = archive_shares({**posts, **totals})
    return whole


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
