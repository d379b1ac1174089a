"""What is claimed of each item and condition."""

from collections import Counter
from dataclasses import dataclass
from datetime import date

from sqlalchemy import Connection, func, select

from smokewatch.analytics.days import Step, period_of
from smokewatch.analytics.entries import claim_series
from smokewatch.analytics.filters import Filters
from smokewatch.store.analytics_schema import daily_claims

__all__ = ["ClaimDay", "ClaimRow", "claim_series", "claims", "claims_over_time"]

c = daily_claims.c


@dataclass(frozen=True)
class ClaimRow:
    item: str
    condition: str
    relation: str
    posts: int


@dataclass(frozen=True)
class ClaimDay:
    day: date
    relation: str
    posts: int  # a post that makes two claims counts for both


def claims(db: Connection, filters: Filters, relation: str | None = None) -> list[ClaimRow]:
    """Largest first. Undated posts count unless a date is asked for."""
    claim = c["item", "condition", "relation"]
    query = select(*claim, func.sum(c.posts).label("posts")).where(
        *filters.on(daily_claims, undated=True)
    )
    rows = [
        ClaimRow(**row._asdict()) for row in db.execute(query.group_by(*claim).order_by(*claim))
    ]
    return sorted((r for r in rows if relation in (None, "", r.relation)), key=lambda r: -r.posts)


def claims_over_time(
    db: Connection,
    filters: Filters,
    step: Step = "day",
    item: str | None = None,
    condition: str | None = None,
) -> list[ClaimDay]:
    """Only the days and relations that have a claim."""
    query = select(c.day, c.relation, func.sum(c.posts)).where(*filters.on(daily_claims))
    for column, wanted in ((c.item, item), (c.condition, condition)):
        if wanted:
            query = query.where(column == wanted.replace("\0", " "))
    posts: Counter[tuple[date, str]] = Counter()
    for day, relation, count in db.execute(query.group_by(c.day, c.relation)):
        posts[period_of(day, step), relation] += count
    return [ClaimDay(*key, posts[key]) for key in sorted(posts)]
