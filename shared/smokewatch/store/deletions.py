"""Removing posts, and keeping them out when they are replayed."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Column, ColumnElement, Connection, select

from smokewatch.events import Deletion, PostFields, digest
from smokewatch.store.alerts import withdraw
from smokewatch.store.changes import Changes
from smokewatch.store.schema import alerts, all_tables, posts, tombstones
from smokewatch.store.sql import CHUNK, AnyRow, chunks, upsert

# A firehose deletes several posts a second, nearly all of which the filter dropped. Their marks
# need only outlast a replay of the stream or of a topic.
UNSEEN_MARK_LIFE = timedelta(days=14)


HELD = select(*posts.c["key", "revision", "source", "day", "author", "created_at", "received_at"])


class Arrival(NamedTuple):
    """As much of a post as a tombstone needs."""

    key: str
    revision: int
    author: str | None
    created_at: datetime | None


def barred(db: Connection, arriving: Sequence[PostFields | Arrival]) -> set[tuple[str, int]]:
    """The keys and revisions among these posts that a deletion keeps out."""
    marks = [
        (
            digest("post", post.key),
            digest("post", _row_name(post.id, post.text)) if isinstance(post, PostFields) else None,
            post.author and digest("author", post.author),
        )
        for post in arriving
    ]
    stones = _tombstones(db, {mark for some in marks for mark in some if mark})
    return {
        (post.key, post.revision)
        for post, (own, row, authors) in zip(arriving, marks, strict=True)
        if (own in stones and _within(post.revision, stones[own].revision))
        or row in stones
        or (authors in stones and _written_by(post.created_at, stones[authors].at))
    }


def apply(db: Connection, deletions: Sequence[Deletion], changes: Changes) -> list[str]:
    """Remove what the deletions name, leave tombstones, and return the keys removed."""
    doomed: dict[str, AnyRow] = {}
    lasting: list[Deletion] = []
    plain_rows: list[str] = []
    for some in chunks(deletions):
        keys = [deletion.target for deletion in some if deletion.scope == "post"]
        names = [deletion.target for deletion in some if deletion.scope == "author"]
        held: dict[str, list[AnyRow]] = {}
        for row in db.execute(HELD.where(posts.c.key.in_(keys) | posts.c.author.in_(names))):
            held.setdefault(row.key, []).append(row)
            held.setdefault(row.author, []).append(row)
        for deletion in some:
            hit = [row for row in held.get(deletion.target, ()) if _removes(deletion, row)]
            doomed.update((row.key, row) for row in hit)
            if deletion.revision is None:
                plain_rows += [row.key for row in hit if row.key.startswith("row:")]
            lasting.append(deletion.model_copy(update={"live": False}) if hit else deletion)
            if deletion.scope == "author":
                # A copy of the post may come again from a file that names no author.
                lasting += [Deletion(scope="post", target=row.key, at=deletion.at) for row in hit]
    # A plain row's key changes if its file is read with other flags.
    for plain_keys in chunks(plain_rows):
        rows = db.execute(
            select(*posts.c["id", "text", "received_at"]).where(posts.c.key.in_(plain_keys))
        )
        lasting += [Deletion(scope="post", target=_row_name(*row[:2]), at=row[2]) for row in rows]
    _leave_tombstones(db, lasting)
    purge(db, list(doomed.values()), changes)
    return list(doomed)


def purge(db: Connection, doomed: Sequence[AnyRow], changes: Changes) -> None:
    """Erase the posts and every row that refers to them."""
    for row in doomed:
        changes.altered(row.source, row.day, row.author)
    for keys in chunks(row.key for row in doomed):
        withdraw(db, alerts.c.post_key.in_(keys))
        messages = select(posts.c.fingerprint).where(posts.c.key.in_(keys))
        for column in _columns_named("post_fingerprint"):
            db.execute(column.table.delete().where(column.in_(messages)))
        for column in _columns_named("post_key"):
            db.execute(column.table.delete().where(column.in_(keys)))
        db.execute(posts.delete().where(posts.c.key.in_(keys)))


def drop_some(db: Connection, which: ColumnElement[bool], now: datetime) -> int:
    """Purge one chunk of the posts that meet a condition, and say how many. They may return."""
    doomed, changes = db.execute(HELD.where(which).limit(CHUNK)).all(), Changes()
    purge(db, doomed, changes)
    changes.save(db, now)
    return len(doomed)


def expire_tombstones(db: Connection, now: datetime) -> None:
    db.execute(tombstones.delete().where(tombstones.c.expires_at < now))


@cache
def _columns_named(name: str) -> list[Column[str]]:
    return [table.c[name] for table in all_tables() if name in table.c]


def _row_name(id_: str, text: str) -> str:
    return f"{id_}\0{text}"


def _within(revision: int, limit: int | None) -> bool:
    return limit is None or revision <= limit


def _written_by(created_at: datetime | None, limit: datetime) -> bool:
    # Whoever writes again after being forgotten is heard again: that post may be a crisis.
    return created_at is None or created_at <= limit


def _removes(deletion: Deletion, row: AnyRow) -> bool:
    if deletion.scope == "author":
        # A post can claim a future date, so what was read before the deletion goes too.
        return _written_by(row.created_at, deletion.at) or row.received_at <= deletion.at
    return _within(row.revision, deletion.revision)


def _tombstones(db: Connection, marks: Iterable[str]) -> dict[str | None, AnyRow]:
    return {
        row.mark: row
        for some in chunks(marks)
        for row in db.execute(select(tombstones).where(tombstones.c.mark.in_(some)))
    }


def _leave_tombstones(db: Connection, deletions: Sequence[Deletion]) -> None:
    """Where marks meet, the widest holds, so their order does not matter."""
    marks = [digest(deletion.scope, deletion.target) for deletion in deletions]
    rows = {mark: row._asdict() for mark, row in _tombstones(db, set(marks)).items()}
    for mark, deletion in zip(marks, deletions, strict=True):
        new: dict[str, Any] = {
            "mark": mark,
            "revision": deletion.revision,
            "at": deletion.at,
            "expires_at": deletion.at + UNSEEN_MARK_LIFE if deletion.live else None,
        }
        old = rows.get(mark, new)
        rows[mark] = {
            name: None if value is None or old[name] is None else max(value, old[name])
            for name, value in new.items()
        }
    upsert(db, tombstones, list(rows.values()))
