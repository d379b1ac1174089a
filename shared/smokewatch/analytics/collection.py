"""Figures on the collection itself: gaps, lexicon changes, source health and versions."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import groupby, pairwise

from sqlalchemy import Connection, func, select

from smokewatch.analytics.days import UNDATED, Step, midnight, period_of, shift
from smokewatch.analytics.filters import Filters
from smokewatch.analytics.sources import DAY, LOOK_BACK, MIN_HISTORY, collections, joined
from smokewatch.store import coverage
from smokewatch.store.analytics_schema import daily_versions
from smokewatch.store.schema import accepted_terms, dead_letters
from smokewatch.store.sql import AnyRow
from smokewatch.work import Context

# A reconnection leaves a gap of seconds, which no chart of days can show.
SHORTEST_GAP = timedelta(minutes=5)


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


def gaps(db: Connection, filters: Filters) -> list[Gap]:
    """The times that a source missed, between its first and its last."""
    first, last = filters.days
    opens, closes = midnight(first), midnight(shift(last, 1))
    found = []
    for one in joined(collections(db, filters.source)):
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
            day,
            one.sources_on(day)[0],
            version,
            tuple(t.term for t in accepted if t.accepted_at.date() == day),
        )
        for one in joined(collections(db, filters.source))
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
    collected = collections(db)
    history = {name: whole for whole in joined(collected) for name in whole.names}
    for one in collected:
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
                enough_history=sum(map(history[one.source].is_history, recent)) >= MIN_HISTORY,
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
