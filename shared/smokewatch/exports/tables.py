"""What `smokewatch export` can give. Rows are streamed, in an order that does not vary."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from sqlalchemy import Connection, func, select

from smokewatch.store.schema import alerts, authors, dead_letters, posts, seen, sources
from smokewatch.store.sources import day_of
from smokewatch.store.sql import CHUNK, AnySelect


@dataclass(frozen=True)
class Export:
    columns: dict[str, type]  # `object` stands for a nested value
    rows: Iterable[Mapping[Any, Any]]


def _from_query(db: Connection, query: AnySelect) -> Export:
    def kind(column: Any) -> type:
        python_type = getattr(column.type, "impl_instance", column.type).python_type
        return python_type if python_type in (str, int, float, bool, date, datetime) else object

    rows = db.execute(query.execution_options(yield_per=CHUNK)).mappings()
    return Export({column.name: kind(column) for column in query.selected_columns}, rows)


def _posts(db: Connection) -> Export:
    query = select(
        *posts.c["id", "key", "source", "created_at", "author", "text", "url", "repost"],
        *posts.c["matched_terms", "category", "product", "status", "severity", "relapse"],
        *posts.c[
            "confidence", "claims", "passage", "corrected", "model_version", "lexicon_version"
        ],
    )
    return _from_query(db, query.order_by(posts.c.created_at.nulls_last(), posts.c.key))


def _alerts(db: Connection) -> Export:
    query = (
        select(
            *alerts.c["id", "kind", "severity", "reason", "created_at", "source", "series"],
            *alerts.c["post_id", "post_key", "author"],
            *posts.c["matched_terms", "passage"],
        )
        .outerjoin_from(alerts, posts, alerts.c.post_key == posts.c.key)
        .where(~alerts.c.withdrawn)
    )
    return _from_query(db, query.order_by(alerts.c.created_at.nulls_last(), alerts.c.id))


def _authors(db: Connection) -> Export:
    query = select(*authors.c["author", "status", "posts", "last_post_at"])
    return _from_query(db, query.order_by(authors.c.author))


def _counts(db: Connection) -> Export:
    number = (seen.c.hour // 24).label("number")
    totals = {
        (source, day_of(int(day) * 24)): int(total)
        for source, day, total in db.execute(
            select(seen.c.source, number, func.sum(seen.c.posts))
            .join(sources, sources.c.name == seen.c.source)
            .where(~sources.c.prefiltered)
            .group_by(seen.c.source, number)
        )
    }
    group = [posts.c.day, posts.c.source, posts.c.category, posts.c.product]
    counted = _from_query(
        db,
        select(
            *group,
            func.count().label("posts"),
            func.count(posts.c.fingerprint.distinct()).label("distinct"),
        )
        .group_by(*group)
        .order_by(posts.c.day.nulls_last(), *group[1:]),
    )

    def rows() -> Iterator[Mapping[str, Any]]:
        for row in counted.rows:
            yield {**row, "seen": totals.get((row["source"], row["day"]))}

    return Export(counted.columns | {"seen": int}, rows())


def _dead_letters(db: Connection) -> Export:
    query = select(*dead_letters.c["source", "line", "reason"])
    return _from_query(db, query.order_by(dead_letters.c.source, dead_letters.c.line))


EXPORTS: dict[str, Callable[[Connection], Export]] = {
    "posts": _posts,
    "alerts": _alerts,
    "authors": _authors,
    "counts": _counts,
    "dead-letters": _dead_letters,
}
