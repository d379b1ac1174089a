"""Authors by smoking status, their moves between statuses, and how each status writes.

Like `claims`, these count undated posts unless a date is asked for.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass

from sqlalchemy import Connection, exists, func, select

from smokewatch.analytics.entries import PROFILE_SCALE
from smokewatch.analytics.filters import Filters
from smokewatch.labels import STATUSES
from smokewatch.store import schema
from smokewatch.store.analytics_schema import daily_profiles, entries

KNOWN = [status for status in STATUSES if status != "unknown"]


@dataclass(frozen=True)
class StatusRow:
    status: str
    authors: int


@dataclass(frozen=True)
class Move:
    before: str
    after: str
    moves: int


@dataclass(frozen=True)
class ProfileRow:
    status: str
    group: str
    feature: str
    mean: float
    posts: int


def statuses(db: Connection, filters: Filters) -> list[StatusRow]:
    """Authors who have a post within the filters, by the status that they have now."""
    c = schema.authors.c
    query = select(c.status, func.count()).where(c.status.in_(KNOWN)).group_by(c.status)
    if conditions := filters.but(distinct=False).on(entries, undated=True):
        query = query.where(exists(select(1).where(entries.c.author == c.author, *conditions)))
    found = dict(db.execute(query).all())
    return [StatusRow(status, found[status]) for status in KNOWN if status in found]


def moves(db: Connection, filters: Filters) -> list[Move]:
    """The changes of status that posts within the filters brought about."""
    table, posts = schema.moves, schema.posts
    pair = table.c["before", "after"]
    query = select(*pair, func.count().label("moves")).where(*filters.on(table, undated=True))
    if conditions := filters.but(start=None, end=None, distinct=False).on(entries, undated=True):
        post = select(posts.c.seq).where(posts.c.key == table.c.post_key).correlate(table)
        its_entry = entries.c.post_seq == post.scalar_subquery()
        query = query.where(exists(select(1).where(its_entry, *conditions)))
    return [Move(**row._asdict()) for row in db.execute(query.group_by(*pair).order_by(*pair))]


def profiles(db: Connection, filters: Filters) -> list[ProfileRow]:
    """The mean of each psycholinguistic feature, by the status that a post itself shows."""
    import numpy as np

    from smokewatch.analytics.tally import SUMS
    from smokewatch.psycholinguistics import FEATURES

    query = select(*daily_profiles.c["status", "posts", "sums"])
    posts: Counter[str] = Counter()
    cells = defaultdict(list)
    for status, count, sums in db.execute(query.where(*filters.on(daily_profiles, undated=True))):
        posts[status] += count
        cells[status].append(sums)
    rows = []
    for status in (status for status in KNOWN if posts[status]):
        sums = np.frombuffer(b"".join(cells[status]), SUMS).reshape(-1, len(FEATURES)).sum(axis=0)
        means = (sums / PROFILE_SCALE / posts[status]).round(3).tolist()
        rows += [
            ProfileRow(status, group, feature, mean, posts[status])
            for (feature, group), mean in zip(FEATURES.items(), means, strict=True)
        ]
    return rows
