"""Signals: found in the roll-ups, stored, announced and withdrawn."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from datetime import date, datetime
from functools import partial
from typing import Any

from sqlalchemy import Connection, Table, func, select

from smokewatch.analytics.days import midnight, shift
from smokewatch.analytics.entries import PUBLIC, Standing, claim_series
from smokewatch.analytics.filters import Filters, found
from smokewatch.analytics.query import Either, tagged
from smokewatch.analytics.sources import Collection
from smokewatch.analytics.spikes import WINDOW, Stream, spikes
from smokewatch.analytics.topics import topics
from smokewatch.events import Alert, Signal, Topic, digest
from smokewatch.settings.signals import SignalsSettings
from smokewatch.store import analytics_schema as tables
from smokewatch.store.alerts import raise_alerts, withdraw
from smokewatch.store.analytics_schema import daily_claims, daily_counts, daily_matches, entries
from smokewatch.store.outbox import announce
from smokewatch.store.schema import alerts, posts
from smokewatch.store.sql import CHUNK, upsert

EXAMPLES = 5
INDEPENDENT = Standing.INDEPENDENT.value
# It is only the categories other_drug and unrelated over again.
UNTESTED = "product:none"
# A wildfire fills it with smoke. That is worth seeing on a chart, but not worth waking anybody.
NEVER_PAGES = "category:unrelated"


@dataclass(frozen=True)
class SignalRow:
    day: date
    series: str
    observed: int  # independent posts
    expected: float
    posts: int  # copies and all
    p_value: float
    sources: dict[str, int]
    examples: list[str]  # keys of public posts


def signals(db: Connection, filters: Filters) -> list[SignalRow]:
    """Newest first. A filter by category, product or topic keeps the signals of that series."""
    c = tables.signals.c
    query = select(tables.signals).where(*filters.on(tables.signals))
    if filters.labels:
        query = query.where(c.series.in_(filters.labels))
    rows = db.execute(query.order_by(c.day.desc(), c.p_value, c.series))
    return [SignalRow(*row) for row in rows if not filters.source or filters.source in row.sources]


def detect(
    db: Connection, collected: Sequence[Collection], days: Sequence[date], settings: SignalsSettings
) -> dict[date, list[SignalRow]]:
    """The signals of each of some days that lie close together."""
    counts = _series(db, Filters(start=shift(min(days), -WINDOW), end=max(days)), INDEPENDENT)
    streams = [
        Stream(
            one,
            _added([counts[name] for name in one.names]),
            sorted({day for day, _ in one.lexicon_changes()}),
            partial(_newly_matched, db, one.names),
        )
        for one in collected
    ]
    rows: dict[date, list[SignalRow]] = {day: [] for day in days}
    for day in days:
        if spiked := spikes(day, streams, settings):
            in_all = _series(db, Filters(start=day, end=day), Standing.COPY.value)
            for spike in spiked:
                names = [name for one in spike.collections for name in one.sources_on(day)]
                sources = +Counter({name: counts[name][day][spike.series] for name in names})
                row = SignalRow(
                    day=day,
                    series=spike.series,
                    observed=spike.observed,
                    expected=spike.expected,
                    posts=sum(in_all[name][day][spike.series] for name in names),
                    p_value=spike.p_value,
                    sources=dict(sources),
                    examples=_examples(db, day, spike.series, names),
                )
                rows[day].append(row)
    return rows


def save(db: Connection, day: date, rows: list[SignalRow], live: set[str], now: datetime) -> None:
    """Make these the day's signals, and tell of what changed."""
    table = tables.signals
    old = {row.series: row for row in signals(db, Filters(start=day, end=day))}
    changed = [row for row in rows if old.pop(row.series, None) != row]
    if old:
        db.execute(table.delete().where(table.c.day == day, table.c.series.in_(old)))
        withdraw(db, alerts.c.id.in_([_alert_id(row) for row in old.values()]))
    upsert(db, table, [asdict(row) for row in changed])
    raise_alerts(db, [_alert(row, live, now) for row in changed], now)
    withdrawn = [
        Signal(day=day, series=series, observed=0, expected=0, withdrawn=True) for series in old
    ]
    announce(db, Topic.METRICS, [*withdrawn, *(Signal(**asdict(row)) for row in changed)])


def _alert_id(row: SignalRow) -> str:
    return digest("spike", str(row.day), row.series)


def _alert(row: SignalRow, live: set[str], now: datetime) -> Alert:
    from_live = sum(posts for source, posts in row.sources.items() if source in live)
    # Yesterday's count is complete only after midnight.
    present = 0 <= (now.date() - row.day).days <= 1
    return Alert(
        id=_alert_id(row),
        kind="spike",
        reason=f"{row.series} had {row.observed:,} independent posts on {row.day}, "
        f"where {row.expected:,.1f} were expected.",
        created_at=midnight(row.day),
        series=row.series,
        live=2 * from_live > sum(row.sources.values()) and present and row.series != NEVER_PAGES,
    )


def _series(db: Connection, period: Filters, standing: int) -> dict[str, dict[date, Counter[str]]]:
    """Posts up to a standing, by source, day and series."""
    counts: dict[str, dict[date, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    c = daily_counts.c
    parts: list[tuple[Table, Filters, list[Any], Callable[..., str]]] = [
        (daily_counts, period, [c.category], "category:{}".format),
        (daily_counts, period, [c.product], "product:{}".format),
        (daily_claims, period, [*daily_claims.c["item", "relation", "condition"]], claim_series),
        *(
            (daily_counts, period.but(topic=t.name), [c.topic], "topic:{}".format)
            for t in topics(db)
        ),
    ]
    for table, filters, columns, name in parts:
        group = [table.c.day, table.c.source, *columns]
        query = select(func.sum(table.c.posts), *group).where(*filters.on(table))
        query = query.where(table.c.standing <= standing).group_by(*group)
        for total, day, source, *labels in db.execute(query):
            if (series := name(*labels)) != UNTESTED:
                counts[source][day][series] = total
    return counts


def _added(parts: list[dict[date, Counter[str]]]) -> dict[date, Counter[str]]:
    whole: defaultdict[date, Counter[str]] = defaultdict(Counter)
    for day, counts in (item for part in parts for item in part.items()):
        whole[day].update(counts)
    return whole


def _newly_matched(db: Connection, sources: list[str], day: date, change: date) -> Counter[str]:
    """A day's independent posts that hold no term which the source matched before a change."""

    def terms(start: date, end: date) -> set[str]:
        c = daily_matches.c
        query = select(c.term).where(c.source.in_(sources), c.day.between(start, end))
        return set(db.scalars(query.distinct()))

    def any_of(names: set[str]) -> Either:
        return Either(tuple(tagged(*(f"term:{name}" for name in sorted(names)))))

    counts: Counter[str] = Counter()
    known = terms(shift(change, -WINDOW), shift(change, -1))
    if new := terms(day, day) - known:
        query = found(db, Filters(start=day, end=day), [any_of(new)])
        query = query.where(entries.c.source.in_(sources))
        query = query.add_columns(*entries.c["terms", "category", "product", "topics", "claims"])
        query = query.where(entries.c.standing == INDEPENDENT).execution_options(yield_per=CHUNK)
        for row in db.execute(query):
            if known.isdisjoint(row.terms):
                counts.update([f"category:{row.category}", f"product:{row.product}"])
                counts.update(f"topic:{name}" for name in row.topics.split())
                counts.update(claim_series(*claim) for claim in row.claims or ())
    return counts


def _examples(db: Connection, day: date, series: str, sources: list[str]) -> list[str]:
    # By fingerprint: a fair sample, and the same whatever the order of arrival.
    query = (
        found(db, Filters(start=day, end=day), tagged(series, PUBLIC))
        .join(posts, posts.c.seq == entries.c.post_seq)
        .where(entries.c.standing == INDEPENDENT, entries.c.source.in_(sources))
        .with_only_columns(posts.c.key)
    )
    return list(db.scalars(query.order_by(entries.c.message).limit(EXAMPLES)))
