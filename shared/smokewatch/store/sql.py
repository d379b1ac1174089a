"""The few statements that SQLAlchemy Core does not spell the same for both databases."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import batched
from typing import Any

from sqlalchemy import Connection, Row, Select, Table
from sqlalchemy.dialects import postgresql, sqlite

type AnyRow = Row[*tuple[Any, ...]]
type AnySelect = Select[*tuple[Any, ...]]

# Well inside both databases' limits on the parameters of one statement.
CHUNK = 1000


def chunks[T](items: Iterable[T], size: int = CHUNK) -> Iterator[tuple[T, ...]]:
    return batched(items, size, strict=False)


def insert(db: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that takes ON CONFLICT."""
    return sqlite.insert(table) if db.dialect.name == "sqlite" else postgresql.insert(table)


def insert_new(db: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Add the rows, except those whose key is taken."""
    if rows:
        db.execute(insert(db, table).on_conflict_do_nothing(), rows)


def upsert(
    db: Connection,
    table: Table,
    rows: Sequence[Mapping[str, Any]],
    update: Iterable[str] | None = None,
) -> None:
    """Add the rows. Where the key is taken, set the `update` columns, or all that are given."""
    if rows:
        statement = insert(db, table)
        changes = {name: statement.excluded[name] for name in update or rows[0]}
        keys = list(table.primary_key)
        db.execute(statement.on_conflict_do_update(index_elements=keys, set_=changes), rows)
