"""The only way by which posts reach a page: through what the viewer may see."""

from collections.abc import Iterable
from typing import Any

from fastapi import HTTPException
from sqlalchemy import Connection, select

from smokewatch.analytics.filters import Filters
from smokewatch.analytics.search import search
from smokewatch.analytics.topics import topics
from smokewatch.store.sql import chunks
from smokewatch_services.web.viewers import Viewer, visible_posts

SHOWN = (
    *("key", "id", "source", "created_at", "text", "url", "repost", "matched_terms", "claims"),
    *("category", "product", "status", "severity", "author", "private"),
)

type Post = dict[str, Any]


def posts_by_key(db: Connection, viewer: Viewer, keys: Iterable[str]) -> dict[str, Post]:
    visible = visible_posts(viewer)
    query = select(*(visible.c[name] for name in SHOWN if name in visible.c))
    return {
        row.key: row._asdict()
        for some in chunks(keys)
        for row in db.execute(query.where(visible.c.key.in_(some)))
    }


def find_posts(
    db: Connection,
    viewer: Viewer,
    filters: Filters,
    limit: int,
    query: str = "",
    series: str = "",
    before: int | None = None,
) -> tuple[list[Post], int | None]:
    """A page of posts, and the `before` of the next."""
    page = search(db, filters, query, series, viewer.is_moderator, before, limit)
    visible = posts_by_key(db, viewer, [post.key for post in page.posts])
    return [visible[post.key] for post in page.posts if post.key in visible], page.next


def guard_histories(db: Connection, viewer: Viewer, filters: Filters) -> None:
    """A topic can leave out just one post, and subtracting would show its author's moves."""
    saved = filters.topic and any(t.name == filters.topic and not t.bundled for t in topics(db))
    if saved and not viewer.is_moderator:
        raise HTTPException(403, "Only a moderator may count authors within a saved topic.")
