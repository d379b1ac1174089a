"""Each source's cursor and denominators."""

import secrets
from collections import Counter
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import count
from typing import Any

from sqlalchemy import Connection, case, select

from smokewatch.errors import UserError
from smokewatch.events import digest
from smokewatch.records import Reject
from smokewatch.store.changes import mark_days
from smokewatch.store.schema import alerts, coverage, dead_letters, seen, sources
from smokewatch.store.sql import AnyRow, insert, insert_new


@dataclass
class Checkpoint:
    """What a source has read since it was last saved. Saving it twice adds nothing."""

    cursor: str | None = None
    seen: Counter[int | None] = field(default_factory=Counter)
    rejects: list[Reject] = field(default_factory=list)
    progress: dict[str, Any] | None = None
    token: str = field(default_factory=lambda: secrets.token_hex(8))
    follows: str | None = None  # for an archive, the token of the save before it


def day_of(hour: int) -> date:
    return date(1970, 1, 1) + timedelta(days=hour // 24)


def get(db: Connection, name: str) -> AnyRow | None:
    return db.execute(select(sources).where(sources.c.name == name)).first()


def names(db: Connection) -> list[str]:
    return list(db.scalars(select(sources.c.name).order_by(sources.c.name)))


def register_live(db: Connection, name: str, *, prefiltered: bool) -> None:
    insert_new(db, sources, [{"name": name, "live": True, "prefiltered": prefiltered}])


def name_archive(
    db: Connection, wanted: str, location: str | None, fingerprint: str, taken: frozenset[str]
) -> str:
    """An archive's source: the one with its content, else the one at its path, else a new one.

    So a copy does not double the denominators, a file that grew stays one source, and two files
    that merely share a name stay apart.
    """
    for column, value in ((sources.c.fingerprint, fingerprint), (sources.c.location, location)):
        if value and (name := db.scalar(select(sources.c.name).where(column == value))):
            return str(name)
    used = taken.union(names(db))
    candidates = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
    return next(name for name in candidates if name not in used)


def begin_pass(db: Connection, name: str, location: str | None, fingerprint: str) -> str:
    """Start to read an archive from its beginning. Returns the token to follow."""
    token = Checkpoint().token
    insert_new(db, sources, [{"name": name, "live": False, "prefiltered": False}])
    _update(db, name, location=location, fingerprint=fingerprint, checkpoint=token)
    _update(db, name, cursor=None, progress=None)
    db.execute(seen.update().where(seen.c.source == name).values(running=0))
    db.execute(dead_letters.delete().where(dead_letters.c.source == name))
    return token


def end_pass(db: Connection, name: str, reading: str, *, prefiltered: bool) -> None:
    _update(db, name, cursor=None, progress=None, reading=reading, prefiltered=prefiltered)
    hours = db.scalars(select(seen.c.hour).where(seen.c.source == name))
    mark_days(db, ((name, day_of(hour)) for hour in hours))


def save(db: Connection, name: str, checkpoint: Checkpoint) -> None:
    last = db.scalar(select(sources.c.checkpoint).where(sources.c.name == name))
    if last == checkpoint.token:
        return
    if checkpoint.follows not in (None, last):  # both would add to the same totals
        raise UserError(f"{name}: another run has taken over this archive, so this one leaves it.")
    cursor = {} if checkpoint.cursor is None else {"cursor": checkpoint.cursor}
    _update(db, name, checkpoint=checkpoint.token, progress=checkpoint.progress, **cursor)
    hours = {hour: posts for hour, posts in checkpoint.seen.items() if hour is not None}
    if hours:
        statement = insert(db, seen)
        running = seen.c.running + statement.excluded.running
        most = case((running > seen.c.posts, running), else_=seen.c.posts)
        db.execute(
            statement.on_conflict_do_update(
                index_elements=list(seen.primary_key), set_={"running": running, "posts": most}
            ),
            [{"source": name, "hour": h, "posts": n, "running": n} for h, n in hours.items()],
        )
        mark_days(db, ((name, day_of(hour)) for hour in hours))
    save_rejects(db, name, checkpoint.rejects)


def save_rejects(db: Connection, name: str, rejects: list[Reject]) -> None:
    rows = [
        {
            "id": digest(name, str(reject.line), reject.reason),
            "source": name,
            "line": reject.line or None,
            "reason": reject.reason,
        }
        for reject in rejects
    ]
    insert_new(db, dead_letters, rows)


def remove(db: Connection, name: str) -> None:
    """Drop all that is known of a source but its posts."""
    hours = db.scalars(select(seen.c.hour).where(seen.c.source == name))
    mark_days(db, ((name, day_of(hour)) for hour in hours))
    for table in (seen, coverage, dead_letters, alerts):
        db.execute(table.delete().where(table.c.source == name))
    db.execute(sources.delete().where(sources.c.name == name))


def _update(db: Connection, source: str, **values: Any) -> None:
    db.execute(sources.update().where(sources.c.name == source).values(values))
