"""The few statements that SQLAlchemy Core does not spell the same for both databases."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import Connection, Row, Select, Table
from sqlalchemy.dialects import postgresql, sqlite

T = TypeVar("T")
AnyRow = Row[*tuple[Any, ...]]
AnySelect = Select[*tuple[Any, ...]]

# Well inside both databases' limits on the parameters of one statement.
CHUNK = 1000


def chunks(items: Iterable[T], size: int = CHUNK) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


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
