"""Adds entries to the roll-ups, and takes them away again."""

from collections import Counter, defaultdict
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Table, bindparam, select

from smokewatch.analytics.days import UNDATED
from smokewatch.analytics.entries import Entry, Standing
from smokewatch.labels import ABOUT_TOBACCO
from smokewatch.store import analytics_schema as tables
from smokewatch.store.changes import mark_days
from smokewatch.store.sql import chunks, upsert

type Key = tuple[Any, ...]
SUMS = np.dtype("<i8")


class Tally:
    """The net change that one batch makes."""

    def __init__(self) -> None:
        self._changes: defaultdict[Table, Counter[Key]] = defaultdict(Counter)
        self._sums: dict[Key, NDArray[np.int64]] = {}
        self._words: defaultdict[tuple[str, date], Counter[str]] = defaultdict(Counter)

    def count(self, entry: Entry, sign: int) -> None:
        changes, day, source = self._changes, entry.day, entry.source
        changes[tables.daily_versions][day, source, entry.model_version, entry.lexicon_version] += (
            sign
        )
        for term in entry.terms:
            changes[tables.daily_matches][source, day, term] += sign
        for topic in ("", *entry.topics.split()):
            cell = topic, day, source, entry.category, entry.product, entry.standing
            changes[tables.daily_counts][cell] += sign
            for claim in entry.claims or ():
                changes[tables.daily_claims][*cell, *claim] += sign
            if entry.profile:
                key = *cell, entry.status
                changes[tables.daily_profiles][key] += sign
                values = np.frombuffer(entry.profile, "<i4").astype(SUMS)
                self._sums[key] = self._sums.get(key, 0) + sign * values
        if entry.private:
            return
        changes[tables.messages][entry.message,] += sign
        if (
            entry.standing == Standing.INDEPENDENT
            and entry.category in ABOUT_TOBACCO
            and day != UNDATED
        ):
            counter = self._words[source, day]
            (counter.update if sign > 0 else counter.subtract)({"", *entry.words})

    def save(self, db: Connection) -> None:
        changes = self._changes
        for (source, day), words in self._words.items():
            changes[tables.daily_words].update(
                {(source, day, word): n for word, n in words.items() if _could_be_a_term(word)}
            )
        mark_days(db, ((source, day) for day, source, *_ in changes[tables.daily_versions]))
        self._save_profiles(db, changes.pop(tables.daily_profiles, Counter()))
        for table, counter in changes.items():
            _add(db, table, counter)
            _drop_empty(db, table, [key for key, change in counter.items() if change < 0])

    def _save_profiles(self, db: Connection, changes: Counter[Key]) -> None:
        table = tables.daily_profiles
        names = table.primary_key.columns.keys()
        # A whole day's cells are few, and are quicker to read than to name one by one.
        for days in chunks({key[1] for key in changes}):
            topics = {key[0] for key in changes}
            query = select(table).where(table.c.topic.in_(topics), table.c.day.in_(days))
            for *cell, posts, sums in db.execute(query):
                if (key := tuple(cell)) in changes:
                    changes[key] += posts
                    self._sums[key] += np.frombuffer(sums, SUMS)
        rows = [
            dict(zip(names, key, strict=True), posts=posts, sums=self._sums[key].tobytes())
            for key, posts in changes.items()
        ]
        upsert(db, table, rows, update=["posts", "sums"])
        _drop_empty(db, table, [key for key, posts in changes.items() if not posts])


def _could_be_a_term(word: str) -> bool:
    return not word or (len(word) > 2 and "'" not in word and not word.lstrip("#").isdigit())


def _add(db: Connection, table: Table, changes: Counter[Key]) -> None:
    """Straight to the driver: there are many rows, and SQLAlchemy would double their cost."""
    rows: list[Key] = [(*key, change) for key, change in changes.items() if change]
    if not rows:
        return
    keys, sqlite = table.primary_key.columns.keys(), db.dialect.name == "sqlite"
    if sqlite and "day" in keys:
        at = keys.index("day")
        rows = [(*row[:at], row[at].isoformat(), *row[at + 1 :]) for row in rows]
    names, marks = ", ".join(keys), ", ".join(["?" if sqlite else "%s"] * (len(keys) + 1))
    db.exec_driver_sql(
        f"INSERT INTO {table.name} ({names}, posts) VALUES ({marks}) "
        f"ON CONFLICT ({names}) DO UPDATE SET posts = {table.name}.posts + excluded.posts",
        rows,
    )


def _drop_empty(db: Connection, table: Table, keys: list[Key]) -> None:
    if keys:
        names = table.primary_key.columns.keys()
        same = [table.c[name] == bindparam(name) for name in names]
        rows = [dict(zip(names, key, strict=True)) for key in keys]
        db.execute(table.delete().where(*same, table.c.posts == 0), rows)
