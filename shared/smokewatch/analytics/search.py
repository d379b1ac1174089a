"""Finding posts, within what the viewer may read."""

import re
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Select, null

from smokewatch.analytics.entries import PUBLIC, ids_between
from smokewatch.analytics.filters import Filters, found
from smokewatch.analytics.query import parse, tagged
from smokewatch.analytics.text_index import newest
from smokewatch.analytics.topics import topics
from smokewatch.errors import UserError
from smokewatch.labels import CATEGORIES, PRODUCTS
from smokewatch.store.analytics_schema import entries
from smokewatch.store.schema import posts

MODERATORS_ONLY = frozenset({"severity", "author", "passage"})
_OPEN_SERIES = re.compile(r"claim:.+/[A-Z]+/.+|message:[0-9a-f]+")


@dataclass(frozen=True)
class PostRow:
    key: str
    id: str
    source: str
    created_at: datetime | None
    text: str
    url: str | None
    repost: bool
    category: str
    product: str
    status: str
    matched_terms: list[str]
    claims: list[dict[str, str]]
    private: bool
    severity: str | None
    author: str | None


@dataclass(frozen=True)
class Page:
    posts: list[PostRow]
    next: int | None


def selection(
    db: Connection, filters: Filters, query: str, series: str | None, *, moderator: bool
) -> Select[Any]:
    """The ids of the entries that a search finds."""
    wanted = [parse(query)] if query.strip() else []
    if series and series not in _series(db) and not _OPEN_SERIES.fullmatch(series):
        raise UserError("No series has this name. Copy one from the signals or the clusters.")
    labels = [*([series] if series else []), *([] if moderator else [PUBLIC])]
    return found(db, filters, [*wanted, *tagged(*labels)])


def _series(db: Connection) -> list[str]:
    kinds = {"category": CATEGORIES, "product": PRODUCTS, "topic": [t.name for t in topics(db)]}
    return [f"{kind}:{name}" for kind, names in kinds.items() for name in names]


def search(
    db: Connection,
    filters: Filters,
    query: str = "",
    series: str | None = None,
    moderator: bool = False,
    before: int | None = None,
    limit: int = 50,
) -> Page:
    """Newest first, and undated posts last. For more, pass a page's `next` as `before`."""
    names = [field.name for field in fields(PostRow)]
    shown = [posts.c[n] if moderator or n not in MODERATORS_ONLY else null() for n in names]
    # The text comes from the posts themselves, so one that is deleted is gone at once.
    statement = (
        selection(db, filters, query, series, moderator=moderator)
        .join(posts, posts.c.seq == entries.c.post_seq)
        .add_columns(*shown)
    )
    if not moderator:
        statement = statement.where(~posts.c.private)
    last = ids_between(*filters.days)[1]
    rows = newest(
        db, statement, limit + 1, last if before is None else min(max(before - 1, 0), last)
    )
    more = rows[limit - 1].rowid if len(rows) > limit else None
    return Page([PostRow(*row[1:]) for row in rows[:limit]], more)
