"""The time axis that a page's charts share: its periods, and what is missing from them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from sqlalchemy import Connection

from smokewatch.analytics import collection
from smokewatch.analytics.collection import Gap, LexiconChange
from smokewatch.analytics.days import Step, midnight, period_of, shift
from smokewatch.analytics.filters import Filters
from smokewatch.analytics.sources import SHARE_FOR_COUNT, Collection, collections
from smokewatch.analytics.volume import Span
from smokewatch.store import coverage
from smokewatch.work import Context
from smokewatch_services.web.dashboard import wording

STEP_DAYS: dict[Step, int] = {"day": 1, "week": 7, "month": 31}
COMFORTABLE = 130  # columns, beyond which a longer step is taken unless one was asked for
MOST = 800
SILENT = ("down", "stopped")


@dataclass
class Period:
    start: date
    length: int  # days
    label: str
    collected: bool = False
    partial: bool = False  # its count is lower than a whole period's would be
    notes: list[str] = field(default_factory=list)


@dataclass
class Timeline:
    filters: Filters  # with both of its dates
    step: Step
    periods: dict[date, Period]
    gaps: list[Gap]
    lexicon_changes: list[LexiconChange]

    def __post_init__(self) -> None:
        self._places = {start: place for place, start in enumerate(self.periods)}

    @property
    def steps(self) -> list[Step]:
        """Those that can be asked for over these dates."""
        first, last = self.filters.days
        return [step for step, size in STEP_DAYS.items() if (last - first).days < MOST * size]

    def place(self, day: date) -> int:
        return self._places[period_of(day, self.step)]

    def position(self, time: datetime) -> float:
        """In columns from the left edge."""
        day = min(time.date(), self.filters.days[1])
        period = self.periods[period_of(day, self.step)]
        return self.place(day) + (time - midnight(period.start)) / timedelta(period.length)

    def period(self, day: date) -> Period:
        return self.periods[period_of(day, self.step)]


def open_timeline(
    db: Connection, context: Context, filters: Filters, span: Span, step: Step | None = None
) -> Timeline | None:
    """The dates asked for, as far as they hold data. None if they hold none."""
    if not (span.first and span.last and span.usual_first and span.usual_last):
        return None
    first = max(filters.start, span.first) if filters.start else span.usual_first
    last = min(filters.end, span.last) if filters.end else span.usual_last
    if first > last:  # the one date given may lie among the stray ones
        first = first if filters.start else span.first
        last = last if filters.end else span.last
    if first > last:
        return None
    step = _step((last - first).days + 1, step)
    first = max(first, shift(last, 1 - MOST * STEP_DAYS[step]))
    filters = filters.but(start=first, end=last)

    timeline = Timeline(
        filters,
        step,
        _periods(collections(db, filters.source), filters, step, context.now().date()),
        [*collection.gaps(db, filters), *_open_gaps(db, context, filters)],
        collection.lexicon_changes(db, filters),
    )
    periods = list(timeline.periods.values())
    for gap in timeline.gaps:
        ends = gap.start, gap.end - timedelta(microseconds=1)
        opens, closes = (timeline.place(min(time.date(), last)) for time in ends)
        for period in periods[opens : closes + 1]:
            _note(period, f"Gap in {gap.source}")
    for change in timeline.lexicon_changes:
        added = f": added {', '.join(change.accepted)}" if change.accepted else ""
        _note(timeline.period(change.day), f"Lexicon changed{added}")
    return timeline


def _step(days: int, asked: Step | None) -> Step:
    if asked and days <= MOST * STEP_DAYS[asked]:
        return asked
    return next((step for step, size in STEP_DAYS.items() if days <= COMFORTABLE * size), "month")


def _periods(
    sources: Iterable[Collection], filters: Filters, step: Step, today: date
) -> dict[date, Period]:
    first, last = filters.days
    shares: dict[date, float] = {}
    for source in sources:
        # A post can be dated on a day that its live source did not collect.
        for day, share in (dict.fromkeys(source.posts, 0.0) | source.shares).items():
            if first <= day <= last:
                shares[day] = max(shares.get(day, 0), share)

    periods = {}
    start = period_of(first, step)
    while start not in periods and start <= last:
        following = period_of(shift(start, STEP_DAYS[step]), step)
        length = (following - start).days or 1  # nothing follows the last date there is
        days = [shift(start, offset) for offset in range(length)]
        period = periods[start] = Period(start, length, wording.period(start, step))
        period.collected = any(day in shares for day in days)
        whole = all(shares.get(day, 0) >= SHARE_FOR_COUNT for day in days)
        period.partial = period.collected and (today in days or not whole)
        if period.partial:
            _note(period, f"Only part of this {step}")
        start = following
    return periods


def silent_sources(db: Connection, context: Context, filters: Filters) -> list[coverage.Health]:
    return [
        health
        for health in coverage.health(db, context)
        if health.state in SILENT and filters.source in (None, health.source)
    ]


def _open_gaps(db: Connection, context: Context, filters: Filters) -> list[Gap]:
    """A source that has fallen silent is missing from the days that the others go on filling."""
    opens, closes = midnight(filters.days[0]), midnight(shift(filters.days[1], 1))
    gaps = [
        Gap(health.source, max(health.heard_at, opens), min(context.now(), closes))
        for health in silent_sources(db, context, filters)
    ]
    return [gap for gap in gaps if gap.end - gap.start >= collection.SHORTEST_GAP]


def _note(period: Period, note: str) -> None:
    if note not in period.notes:
        period.notes.append(note)
