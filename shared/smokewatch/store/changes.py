"""Notes, made with each change to the posts, of what must be worked out again."""

import secrets
from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime

from sqlalchemy import Connection, select

from smokewatch.events import AuthorChanged, ClassifiedPost, Evidence
from smokewatch.history.evidence import evidence_of
from smokewatch.store.schema import authors, changed_days
from smokewatch.store.sql import chunks, upsert


def mark_days(db: Connection, days: Iterable[tuple[str, date | None]]) -> None:
    if rows := [{"source": source, "day": day} for source, day in set(days)]:
        db.execute(changed_days.insert(), rows)


class Changes:
    """Collects the days and authors that one transaction touches."""

    def __init__(self) -> None:
        self._days: set[tuple[str, date | None]] = set()
        self._added: defaultdict[str, list[Evidence]] = defaultdict(list)
        self._rewritten: set[str] = set()
        self._live: set[str] = set()

    def added(self, post: ClassifiedPost, day: date | None) -> None:
        self._days.add((post.source, day))
        if post.author:
            self._added[post.author].append(evidence_of(post))
            if post.live:
                self._live.add(post.author)

    def altered(self, source: str, day: date | None, author: str | None) -> None:
        self._days.add((source, day))
        if author:
            self._rewritten.add(author)

    def save(self, db: Connection, now: datetime) -> list[AuthorChanged]:
        mark_days(db, self._days)
        events = []
        for names in chunks(self._added.keys() | self._rewritten):
            query = select(authors.c.author, authors.c.edition, authors.c.stale_since)
            known = {
                row.author: row for row in db.execute(query.where(authors.c.author.in_(names)))
            }
            rows = []
            for author in names:
                old, edition = known.get(author), secrets.token_hex(8)
                since = (old and old.stale_since) or now
                rows.append({"author": author, "edition": edition, "stale_since": since})
                events.append(
                    AuthorChanged(
                        author=author,
                        before=old.edition if old else None,
                        after=edition,
                        added=None if author in self._rewritten else tuple(self._added[author]),
                        live=author in self._live,
                    )
                )
            fresh = [{"status": "unknown", "posts": 0} | row for row in rows]
            upsert(db, authors, fresh, update=["edition", "stale_since"])
        return events
