"""Brings the roll-ups, signals, terms and published counts up to date with the posts."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property

from sqlalchemy import ColumnElement, Connection, func, select, true

from smokewatch.analytics import emerging, signals, state, text_index
from smokewatch.analytics.days import UNDATED, shift
from smokewatch.analytics.filters import Filters
from smokewatch.analytics.rollup import roll_up
from smokewatch.analytics.sources import LOOK_BACK, collections, joined
from smokewatch.analytics.spikes import WINDOW
from smokewatch.analytics.volume import counts
from smokewatch.current_lexicon import CurrentLexicon
from smokewatch.events import Count, Topic
from smokewatch.lexicon import Lexicon
from smokewatch.store.analytics_schema import (
    daily_versions,
    due_days,
    emerging_terms,
    published_counts,
)
from smokewatch.store.outbox import announce
from smokewatch.store.schema import changed_days, sources
from smokewatch.store.sql import chunks, upsert
from smokewatch.work import Context

# A day is in the history of the days after it, and helps to say whether their history has gaps.
REACH = WINDOW + 2 * LOOK_BACK
DAYS_AT_ONCE = 120


def catch_up(context: Context) -> None:
    """All that the signals worker does, once."""
    roll_up(context.store, context.stopping)
    Findings(context).update()
    text_index.scrub(context.store)


@dataclass
class _Pace:
    """Work that rests for `factor` times as long as it took, but no longer than `longest`."""

    factor: int
    longest: timedelta
    until: datetime | None = None


class Findings:
    """What is worked out from the roll-ups, a day at a time."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._store = context.store
        self._present = _Pace(100, timedelta(minutes=1))
        self._past = _Pace(30, timedelta(hours=1))

    def keep_up(self) -> None:
        """For a timer. Takes an archive's changes at once, and gathers those of live sources.

        A live source changes today all the time, and an old day whenever a post is deleted or
        comes late. Each old day is in the history of many others, which must be redone with it.
        The first call leaves nothing out, which `forget` relies on.
        """
        c, now = changed_days.c, self._context.now
        with self._store.read() as db:
            live = c.source.in_(db.scalars(select(sources.c.name).where(sources.c.live)).all())
        present = c.day.is_not(None) & (c.day >= shift(now().date(), -1))
        self.update(~live)
        for pace, changes in ((self._present, live & present), (self._past, live & ~present)):
            began = now()
            if pace.until is None or pace.until <= began:
                self.update(changes)
                pace.until = now() + min(pace.factor * (now() - began), pace.longest)

    def update(self, changes: ColumnElement[bool] | None = None) -> None:
        """Take in all the changed days, or those that meet a condition."""
        self._note_due_days(true() if changes is None else changes)
        after = None
        while not self._context.stopping.is_set() and (after := self._redo_some(after)):
            pass
        self._follow_lexicon()

    @cached_property
    def _current(self) -> CurrentLexicon:
        return CurrentLexicon(self._context)

    def _lexicon(self) -> Lexicon:
        self._current.refresh()
        return self._current.lexicon

    def _note_due_days(self, changes: ColumnElement[bool]) -> None:
        settings = self._context.settings
        edition = f"{settings.signals.model_dump_json()} {settings.clustered}"
        with self._store.read() as db:
            last = db.scalar(select(func.max(changed_days.c.seq))) or 0
            marked = db.scalars(select(changed_days.c.day).where(changes).distinct())
            changed = {day or UNDATED for day in marked}
            same_settings = state.get(db, "settings") == edition
            if same_settings and not changed:
                return
            held = sorted(db.scalars(select(daily_versions.c.day).distinct()))
        due = set(changed) if same_settings else {*changed, *held}
        for day in changed - {UNDATED}:
            due.update(held[bisect_left(held, day) : bisect_right(held, shift(day, REACH))])
        with self._store.write() as db:
            mark = state.advance(db, "findings")
            upsert(db, due_days, [{"day": day, "mark": mark} for day in sorted(due)])
            db.execute(changed_days.delete().where(changed_days.c.seq <= last, changes))
            state.put(db, "settings", edition)
            if days := settings.privacy.retention_days:
                expired = self._context.now().toordinal() - int(days)
                state.put(db, "expired", max(expired, state.number(db, "expired")))

    def _redo_some(self, after: date | None) -> date | None:
        """Redo the next stretch of due days, and return its last."""
        settings = self._context.settings
        with self._store.read() as db:
            due = _due(db, due_days.c.day > after if after else true())
            if not due:
                return None
            first = min(due)
            days = [day for day in due if day <= shift(first, DAYS_AT_ONCE)]
            collected = joined(collections(db))
            dated = [day for day in days if day != UNDATED]
            found = signals.detect(db, collected, dated, settings.signals) if dated else {}
            terms = {day: emerging.rising(db, day, collected, settings.signals) for day in dated}
            cells: defaultdict[date, list[Count]] = defaultdict(list)
            if settings.clustered:
                period = Filters(start=first, end=days[-1]) if first != UNDATED else Filters()
                for count in counts(db, period):
                    cells[count.day or UNDATED].append(count)

        if rows := [row for rows in terms.values() for row in rows]:
            lexicon = self._lexicon()
            for row in rows:
                row["known"] = lexicon.knows(row["term"])

        live, now = {one.source for one in collected if one.live}, self._context.now()
        with self._store.write() as db:
            # A day that is no longer due was redone meanwhile, perhaps from newer posts.
            marks = _due(db, due_days.c.day.in_(days))
            for day in sorted(marks):
                if day != UNDATED:
                    signals.save(db, day, found[day], live, now)
                    emerging.save(db, day, terms[day])
                if settings.clustered:
                    _publish(db, day, cells[day])
            done = [day for day, mark in marks.items() if mark == due[day]]
            db.execute(due_days.delete().where(due_days.c.day.in_(done)))
            state.advance(db, "findings")
        return days[-1]

    def _follow_lexicon(self) -> None:
        with self._store.read() as db:
            if db.scalar(select(emerging_terms.c.term).limit(1)) is None:
                return
            lexicon = self._lexicon()
            if state.get(db, "lexicon") == lexicon.version:
                return
            wrong = emerging.misjudged(db, lexicon)
        with self._store.write() as db:
            for known, terms in wrong.items():
                for some in chunks(terms):
                    which = emerging_terms.c.term.in_(some)
                    db.execute(emerging_terms.update().where(which).values(known=known))
            state.put(db, "lexicon", lexicon.version)
            state.advance(db, "findings")


def _due(db: Connection, which: ColumnElement[bool]) -> dict[date, int]:
    query = select(due_days).where(which).order_by(due_days.c.day).limit(DAYS_AT_ONCE)
    return {row.day: row.mark for row in db.execute(query)}


def _publish(db: Connection, day: date, cells: list[Count]) -> None:
    """Announce the day's counts that differ from those last announced, and zero for any gone."""
    of_day = published_counts.c.day == day
    told = db.scalar(select(published_counts.c.counts).where(of_day)) or []
    old = {count.partition_key(): count for count in map(Count.model_validate, told)}
    changed = [count for count in cells if old.pop(count.partition_key(), None) != count]
    zero = {"posts": 0, "distinct": 0, "seen": None}
    changed += [count.model_copy(update=zero) for count in old.values()]
    if changed:
        announce(db, Topic.METRICS, changed)
        db.execute(published_counts.delete().where(of_day))
        if cells:
            told = [count.model_dump(mode="json") for count in cells]
            db.execute(published_counts.insert().values(day=day, counts=told))
