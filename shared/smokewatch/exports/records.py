"""Exports with a row for each post, alert or author. They stream, always in the same order."""

from collections.abc import Iterator, Mapping
from typing import Any

from sqlalchemy import Connection, and_, select

from smokewatch.analytics.days import midnight, shift
from smokewatch.analytics.filters import Conditions
from smokewatch.analytics.search import MODERATORS_ONLY, selection
from smokewatch.exports.base import Export, Request, column_type
from smokewatch.store.analytics_schema import entries
from smokewatch.store.schema import alerts, authors, dead_letters, posts
from smokewatch.store.sql import CHUNK, AnySelect

IN_ORDER = posts.c.created_at.nulls_last(), posts.c.key


def _from_query(db: Connection, query: AnySelect) -> Export:
    columns = {
        column.name: column_type(getattr(column.type, "impl_instance", column.type).python_type)
        for column in query.selected_columns
    }
    return Export(columns, db.execute(query.execution_options(yield_per=CHUNK)).mappings())


def _wanted_posts(db: Connection, request: Request) -> Conditions:
    filters = request.filters
    conditions = filters.on(posts, undated=True)
    if filters.topic or filters.distinct or request.query or request.series:
        ids = selection(db, filters, request.query, request.series, moderator=request.moderator)
        conditions.append(posts.c.seq.in_(ids.with_only_columns(entries.c.post_seq)))
    return conditions if request.moderator else [*conditions, ~posts.c.private]


def post_rows(db: Connection, request: Request) -> Export:
    columns = [
        *posts.c["id", "key", "source", "created_at", "author", "text", "url", "repost"],
        *posts.c["matched_terms", "category", "product", "status", "severity", "relapse"],
        *posts.c[
            "confidence", "claims", "passage", "corrected", "model_version", "lexicon_version"
        ],
    ]
    if not request.moderator:
        # The confidences include that of the severity. The others point to an alert or a review.
        hidden = MODERATORS_ONLY | {"confidence", "corrected", "relapse"}
        columns = [column for column in columns if column.name not in hidden]
    return _from_query(db, select(*columns).where(*_wanted_posts(db, request)).order_by(*IN_ORDER))


def feature_rows(db: Connection, request: Request) -> Export:
    from smokewatch.psycholinguistics import FEATURES, profile

    query = select(
        *posts.c["id", "key", "source", "created_at", "category", "product", "status"],
        *posts.c["model_version", "lexicon_version", "text"],
    )
    stored = _from_query(db, query.where(*_wanted_posts(db, request)).order_by(*IN_ORDER))
    names = [name for name in stored.columns if name != "text"]

    def rows() -> Iterator[Mapping[str, Any]]:
        for row in stored.rows:
            features = {name: round(value, 2) for name, value in profile(row["text"]).items()}
            yield {name: row[name] for name in names} | features

    return Export({n: stored.columns[n] for n in names} | dict.fromkeys(FEATURES, float), rows())


def alert_rows(db: Connection, request: Request) -> Export:
    filters = request.filters
    query = (
        select(
            *alerts.c["id", "kind", "severity", "reason", "created_at", "source", "series"],
            *alerts.c["post_id", "post_key", "author"],
            *posts.c["matched_terms", "passage"],
        )
        .outerjoin_from(alerts, posts, alerts.c.post_key == posts.c.key)
        .where(~alerts.c.withdrawn, *filters.on(alerts))
    )
    if filters.start:
        query = query.where(alerts.c.created_at >= midnight(filters.days[0]))
    if filters.end:
        query = query.where(alerts.c.created_at < midnight(shift(filters.end, 1)))
    if filters.labels:
        of_post = and_(*_wanted_posts(db, request))
        query = query.where(of_post | alerts.c.series.in_(filters.labels))
    return _from_query(db, query.order_by(alerts.c.created_at.nulls_last(), alerts.c.id))


def author_rows(db: Connection, request: Request) -> Export:
    query = select(*authors.c["author", "status", "posts", "last_post_at"])
    if conditions := _wanted_posts(db, request):
        query = query.where(authors.c.author.in_(select(posts.c.author).where(*conditions)))
    return _from_query(db, query.order_by(authors.c.author))


def dead_letter_rows(db: Connection, request: Request) -> Export:
    query = select(*dead_letters.c["source", "line", "reason"])
    query = query.where(*request.filters.on(dead_letters))
    return _from_query(db, query.order_by(dead_letters.c.source, dead_letters.c.line))
