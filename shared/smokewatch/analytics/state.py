"""How far the roll-ups have got."""

from sqlalchemy import Connection, select

from smokewatch.store.schema import facts
from smokewatch.store.sql import upsert


def get(db: Connection, name: str) -> str:
    return db.scalar(select(facts.c.value).where(facts.c.name == f"analytics.{name}")) or ""


def put(db: Connection, name: str, value: object) -> None:
    upsert(db, facts, [{"name": f"analytics.{name}", "value": str(value)}])


def number(db: Connection, name: str) -> int:
    return int(get(db, name) or 0)


def advance(db: Connection, name: str) -> int:
    put(db, name, value := number(db, name) + 1)
    return value


def stamp(db: Connection) -> str:
    """Changes whenever a figure may have."""
    return f"{number(db, 'turn')}.{number(db, 'findings')}"
