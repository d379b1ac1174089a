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
from smokewatch.store.sql import chunks, insert, upsert

Key = tuple[Any, ...]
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
            names = table.primary_key.columns.keys()
            rows = [
                dict(zip(names, key, strict=True), posts=change)
                for key, change in sorted(counter.items())
                if change
            ]
            if rows:
                statement = insert(db, table)
                total = {"posts": table.c.posts + statement.excluded.posts}
                db.execute(statement.on_conflict_do_update(index_elements=names, set_=total), rows)
            _drop_empty(db, table, [row for row in rows if row["posts"] < 0])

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
        _drop_empty(db, table, [row for row in rows if not row["posts"]])


def _could_be_a_term(word: str) -> bool:
    return not word or (len(word) > 2 and "'" not in word and not word.lstrip("#").isdigit())


def _drop_empty(db: Connection, table: Table, rows: list[dict[str, Any]]) -> None:
    if rows:
        same = [column == bindparam(column.name) for column in table.primary_key]
        db.execute(table.delete().where(*same, table.c.posts == 0), rows)
