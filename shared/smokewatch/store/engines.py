"""How each database is opened."""

import sqlite3
from pathlib import Path

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from smokewatch.errors import UserError


def sqlite_engine(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        hide_parameters=True,
        max_overflow=-1,
        # Transactions are begun by Store, since the driver's own would take the lock too late.
        connect_args={"timeout": 60, "isolation_level": None},
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.execute("PRAGMA journal_mode = WAL")
        # A power cut can lose the last commits, but a cursor goes with them, so they are reread.
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA secure_delete = ON")

    return engine


def postgres_engine(address: str) -> Engine:
    try:
        url = make_url(address)
    except ArgumentError, ValueError:
        url = None
    if url is None or not url.drivername.startswith("postgres"):
        raise UserError("database_url must look like postgresql://user:password@host/database.")
    return create_engine(
        url.set(drivername="postgresql+psycopg"),
        hide_parameters=True,
        pool_pre_ping=True,
        # A server that vanishes without closing its sockets must not hang a worker.
        connect_args={"connect_timeout": 3, "keepalives_idle": 10, "tcp_user_timeout": 15_000},
    )
