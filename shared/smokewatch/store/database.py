"""The store's transactions, and the checks made before the first of them."""

import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from sqlalchemy import Connection, exc, func, select

from smokewatch.errors import Unavailable, UserError
from smokewatch.paths import mode_of
from smokewatch.pseudonyms import Pseudonyms, generate_key, read_key
from smokewatch.settings.root import Settings
from smokewatch.store import migrations
from smokewatch.store.engines import postgres_engine, sqlite_engine
from smokewatch.store.schema import facts

KEY_FILE = "secret.key"
WRITE_LOCK = 0x736D6F6B65  # any number that no other user of the database locks
OUTAGES = (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError)


class Store:
    """SQLite or PostgreSQL. Nothing connects until it is used; an outage raises Unavailable."""

    def __init__(self, settings: Settings) -> None:
        self._key = settings.secret_key.get_secret_value() if settings.secret_key else None
        self._checked = False
        self._writer = threading.Lock()
        self.file: Path | None = None
        if settings.database_url:
            if self._key is None:
                raise UserError("With database_url, set secret_key: 32 or more random characters.")
            self.engine = postgres_engine(settings.database_url.get_secret_value())
        elif settings.clustered:
            raise UserError("With kafka.servers, set database_url: workers share PostgreSQL.")
        else:
            self.file = settings.data_dir / "smokewatch.db"
            self.engine = sqlite_engine(self.file)
        # A command keeps its store to the end, and the drivers warn of a connection left open.
        weakref.finalize(self, self.engine.dispose)

    @property
    def exists(self) -> bool:
        try:
            return self.file is None or bool(mode_of(self.file))
        except OSError as error:
            raise UserError(f"Cannot use {self.file}: {error.strerror}.") from error

    def pseudonyms(self) -> Pseudonyms:
        """Needs no server where the key is a setting, so that ingest can outlast an outage."""
        if self._key is None:
            self.check()
        assert self._key is not None
        return Pseudonyms(self._key)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view of the store. It neither waits for a writer nor delays one."""
        self.check()
        with self._transaction(write=False) as db:
            yield db

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that no other writer overlaps. Keep it short, and never nest it.

        PostgreSQL takes turns as SQLite does. That one rule keeps a deletion from racing the
        post it deletes, and costs little, because only matched posts are written, in batches.
        """
        self.check()
        with self._transaction(write=True) as db:
            yield db

    def migrate(self) -> None:
        """Create the tables, or bring them up to this release."""
        if self.file:
            try:
                self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.file.touch(mode=0o600)
            except OSError as error:
                raise UserError(f"Cannot keep data in {self.file.parent}: {error}") from error
        with self._transaction(write=True) as db:
            migrations.upgrade(db)

    def check(self) -> None:
        """Make sure, once, that the schema is this release's and the key is this store's."""
        if self._checked:
            return
        if not (self.exists and self._is_current()):
            if self.file is None:
                raise Unavailable("PostgreSQL lacks this release's tables. Run: smokewatch migrate")
            self.migrate()
        with self._transaction(write=False) as db:
            stored = _key_check(db)
        if stored is None:
            stored = self._adopt_key()
        if self._key is None:
            self._key = read_key(self._key_file)
        if stored != Pseudonyms(self._key).check:
            raise UserError(
                "The secret key is not the one that this store was created with, so authors would "
                "get new pseudonyms and `forget` would miss them. Restore the original key."
            )
        self._checked = True

    def ping(self) -> None:
        with self.read():
            pass

    def scrub(self) -> None:
        """Empty SQLite's log, which still holds the pages of what was deleted."""
        if self.file:
            with self._writer, self.engine.connect() as db:
                db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self.engine.dispose()

    @property
    def _key_file(self) -> Path:
        assert self.file is not None
        return self.file.with_name(KEY_FILE)

    def _is_current(self) -> bool:
        with self._transaction(write=False) as db:
            return migrations.is_current(db)

    def _adopt_key(self) -> str:
        with self._transaction(write=True) as db:
            if (stored := _key_check(db)) is None:
                stored = Pseudonyms(self._key or generate_key(self._key_file)).check
                db.execute(facts.insert().values(name="key_check", value=stored))
            return stored

    @contextmanager
    def _transaction(self, *, write: bool) -> Iterator[Connection]:
        try:
            # SQLite's own lock is polled, so without this a busy thread could starve the others.
            with self._writer if write else nullcontext(), self.engine.begin() as db:
                if self.file:
                    db.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
                elif write:
                    # A frozen worker must not hold the lock for ever.
                    db.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '60s'")
                    db.execute(select(func.pg_advisory_xact_lock(WRITE_LOCK)))
                else:
                    db.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                yield db
        except exc.SQLAlchemyError as error:
            cause = getattr(error, "orig", error)
            code = getattr(cause, "sqlite_errorname", "")
            if code.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_CANTOPEN")):
                raise UserError(f"Cannot use {self.file}: {cause}") from error
            # The drivers file a faulty statement, and a value past a limit, among the outages.
            too_large = (getattr(cause, "sqlstate", None) or "").startswith("54")
            if isinstance(error, OUTAGES) and code != "SQLITE_ERROR" and not too_large:
                reason = str(cause).partition("\n")[0]
                raise Unavailable(f"The database is unavailable: {reason}") from error
            raise


def _key_check(db: Connection) -> str | None:
    check: str | None = db.scalar(select(facts.c.value).where(facts.c.name == "key_check"))
    return check
