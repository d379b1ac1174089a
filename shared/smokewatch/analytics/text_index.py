"""The search index, in each database's own terms."""

from collections.abc import Mapping, Sequence

from sqlalchemy import ColumnElement, Connection, cast, select, text
from sqlalchemy.dialects.postgresql import TSQUERY

from smokewatch.analytics import state
from smokewatch.analytics.query import Either, Every, Not, Phrase, Query, bare, tag
from smokewatch.store.analytics_schema import post_search
from smokewatch.store.database import Store
from smokewatch.store.sql import AnyRow, AnySelect, chunks

# FTS5 cannot ask only for what lacks a word, so every entry has this tag to be taken from.
ANY_POST = "post"
LAST_POSITION = 16_383  # that PostgreSQL records
MERGE_PAGES = 500
RECENT = 30_000


def add(db: Connection, tokens: Mapping[int, str]) -> None:
    if not tokens:
        return
    # FTS5 starts a new segment whenever an id is lower than the last.
    rows = [{"rowid": id_, "tokens": tokens[id_]} for id_ in sorted(tokens)]
    if db.dialect.name == "sqlite":
        db.execute(post_search.insert(), rows)
    else:
        db.execute(
            text("INSERT INTO post_search VALUES (:rowid, :tokens, CAST(:vector AS tsvector))"),
            [row | {"vector": _vector(str(row["tokens"]))} for row in rows],
        )


def remove(db: Connection, ids: list[int]) -> None:
    for some in chunks(sorted(ids)):
        db.execute(post_search.delete().where(post_search.c.rowid.in_(some)))
        state.advance(db, "removals")


def matching(db: Connection, query: Query) -> ColumnElement[bool]:
    if db.dialect.name == "sqlite":
        return post_search.c.tokens.bool_op("MATCH")(_fts5(query))
    # The right plan depends on the words, so one kept from an earlier search can take seconds.
    db.exec_driver_sql("SET LOCAL plan_cache_mode = force_custom_plan")
    return post_search.c.vector.bool_op("@@")(cast(_tsquery(query), TSQUERY))


def newest(db: Connection, found: AnySelect, limit: int, last: int) -> Sequence[AnyRow]:
    """The rows of a search that have the highest ids, up to `last`."""
    rowid = post_search.c.rowid
    found = found.where(rowid <= last).limit(limit)
    if db.dialect.name == "sqlite":
        return db.execute(found.order_by(rowid.desc())).all()
    # GIN gives no order. PostgreSQL reads back from the newest row instead, which for a rare word
    # means all of them. So that is cut short, and the `+ 0` then leaves it only GIN to go by.
    recent = select(rowid).where(rowid <= last).order_by(rowid.desc()).offset(RECENT).limit(1)
    rows = db.execute(found.where(rowid >= (db.scalar(recent) or 0)).order_by(rowid.desc())).all()
    return rows if len(rows) == limit else db.execute(found.order_by((rowid + 0).desc())).all()


def scrub(store: Store) -> None:
    """Merge FTS5's segments, which until then still hold the words of deleted rows."""
    with store.read() as db:
        removals = state.number(db, "removals")
        if db.dialect.name != "sqlite" or removals == state.number(db, "scrubbed"):
            return
    pages = -MERGE_PAGES  # a negative number begins a merge of all segments
    while True:
        with store.write() as db:
            before = db.exec_driver_sql("SELECT total_changes()").scalar_one()
            db.exec_driver_sql(
                "INSERT INTO post_search (post_search, rank) VALUES ('merge', ?)", (pages,)
            )
            if db.exec_driver_sql("SELECT total_changes()").scalar_one() - before < 2:
                state.put(db, "scrubbed", removals)
                return
        pages = MERGE_PAGES


def _vector(tokens: str) -> str:
    # Tokens hold only letters and digits, so nothing needs escaping here or below.
    numbered = enumerate(bare(tokens).split(), 1)
    return " ".join([f"'{token}':{min(place, LAST_POSITION)}" for place, token in numbered])


def _fts5(query: Query) -> str:
    match query:
        case Phrase(tokens, prefix):
            return f'"{" ".join(tokens)}"' + "*" * prefix
        case Not(part):
            return f'("{tag(ANY_POST)}" NOT {_fts5(part)})'
        case Every(parts):
            return f"({' AND '.join(map(_fts5, parts))})"
        case Either(parts):
            return f"({' OR '.join(map(_fts5, parts))})"


def _tsquery(query: Query) -> str:
    match query:
        case Phrase(tokens, prefix):
            return "(" + " <-> ".join(f"'{token}'" for token in tokens) + ":*" * prefix + ")"
        case Not(part):
            return f"!{_tsquery(part)}"
        case Every(parts):
            return f"({' & '.join(map(_tsquery, parts))})"
        case Either(parts):
            return f"({' | '.join(map(_tsquery, parts))})"
