"""The messages that were copied most. Private posts take no part."""

from dataclasses import dataclass
from datetime import date

from sqlalchemy import Connection, func, select

from smokewatch.analytics.days import UNDATED
from smokewatch.analytics.entries import PUBLIC, message_series
from smokewatch.analytics.filters import Filters, found
from smokewatch.analytics.query import tagged
from smokewatch.store.analytics_schema import daily_counts, entries, messages
from smokewatch.store.schema import posts

# Up to this many posts, grouping them all is quicker than trying the largest messages in turn.
FEW_POSTS = 50_000

c = entries.c


@dataclass(frozen=True)
class Cluster:
    series: str
    text: str
    posts: int
    share: float  # of all posts within the filters
    first_day: date | None
    last_day: date | None


def clusters(db: Connection, filters: Filters, limit: int = 20) -> list[Cluster]:
    filters = filters.but(distinct=False)
    counted = select(func.sum(daily_counts.c.posts)).where(*filters.on(daily_counts, undated=True))
    total = db.scalar(counted) or 0
    if total <= FEW_POSTS:
        sizes = found(db, filters, tagged(PUBLIC)).with_only_columns(c.message, func.count())
        sizes = sizes.group_by(c.message).having(func.count() > 1)
        sizes = sizes.order_by(func.count().desc(), c.message).limit(limit)
        largest = [(message, size) for message, size in db.execute(sizes)]
    else:
        largest = _largest(db, filters, limit)

    rows = []
    for message, size in largest:
        within = [c.message == message, ~c.private, *filters.on(entries, undated=True)]
        days = select(c.day).where(*within, c.day > UNDATED).limit(1)
        first, last = (db.scalar(days.order_by(order)) for order in (c.day, c.day.desc()))
        text = select(posts.c.text).join_from(entries, posts, posts.c.seq == c.post_seq)
        text = text.where(*within, c.day == (first or UNDATED)).order_by(c.precedence).limit(1)
        if (original := db.scalar(text)) is not None:
            rows.append(
                Cluster(
                    message_series(message), original, size, round(size / total, 5), first, last
                )
            )
    return rows


def _largest(db: Connection, filters: Filters, limit: int) -> list[tuple[int, int]]:
    """Try messages by their size over all posts, until none that is left could be larger."""
    conditions = filters.on(entries, undated=True)
    size = select(func.count()).where(c.message == messages.c.message, ~c.private, *conditions)
    within = size.scalar_subquery() if conditions else messages.c.posts
    query = select(messages.c.message, messages.c.posts, within).where(messages.c.posts > 1)
    best: list[tuple[int, int]] = []
    with db.execute(
        query.order_by(messages.c.posts.desc()).execution_options(yield_per=limit)
    ) as rows:
        for message, most, count in rows:
            if len(best) == limit and most <= best[-1][1]:
                break
            if count > (best[-1][1] if len(best) == limit else 1):
                best = sorted([*best, (message, count)], key=lambda pair: (-pair[1], pair[0]))[
                    :limit
                ]
    return best
