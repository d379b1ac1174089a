"""The core tables, the same on SQLite and PostgreSQL. Features keep theirs in modules beside this.

Any table with a `post_key` column holds something about that post, and is purged with it.
One with a `post_fingerprint` column is purged with any post that carries that message.
"""

from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    DateTime,
    Dialect,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

metadata = MetaData(naming_convention={"ix": "ix_%(table_name)s_%(column_0_N_name)s"})

# Compared by code point in both databases, as in Python, so that all three sort alike.
Name = Text().with_variant(Text(collation="C"), "postgresql")
# SQLite numbers rows by itself only if the column's type is spelt INTEGER.
Serial = BigInteger().with_variant(Integer(), "sqlite")


class Time(TypeDecorator[datetime]):
    """A moment in UTC. SQLite keeps no zone, so it is put back on reading."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


facts = Table(
    "facts",
    metadata,
    Column("name", Name, primary_key=True),
    Column("value", Text, nullable=False),
)

posts = Table(
    "posts",
    metadata,
    Column("seq", Serial, primary_key=True),  # rises in commit order; an edit takes a new one
    Column("key", Name, nullable=False, unique=True),
    Column("id", Name, nullable=False, index=True),
    Column("revision", BigInteger, nullable=False),
    Column("source", Name, nullable=False),
    Column("platform", Name, nullable=False),
    Column("author", Name),
    Column("author_tag", Name),
    Column("created_at", Time),
    Column("day", Date),
    Column("received_at", Time, nullable=False, index=True),
    Column("fingerprint", Name, nullable=False),  # shared by reposts and copies
    Column("repost", Boolean, nullable=False),
    Column("live", Boolean, nullable=False),
    Column("private", Boolean, nullable=False),
    Column("category", Name, nullable=False),
    Column("product", Name, nullable=False),
    Column("status", Name, nullable=False),
    Column("severity", Name, nullable=False),
    Column("relapse", Boolean, nullable=False),
    Column("corrected", Boolean, nullable=False),  # a moderator has set a label
    Column("confidence", JSON, nullable=False),
    Column("claims", JSON, nullable=False),
    Column("matched_terms", JSON, nullable=False),
    Column("model_version", Name, nullable=False),
    Column("lexicon_version", Name),
    Column("url", Text),
    Column("passage", Text),
    Column("text", Text, nullable=False),
    Index(None, "author", "created_at"),
    Index(None, "source", "day"),
    sqlite_autoincrement=True,
)

# Keeps a deleted post or author out. The target is hashed, since a key can name an account.
tombstones = Table(
    "tombstones",
    metadata,
    Column("mark", Name, primary_key=True),
    Column("revision", BigInteger),  # revisions above this may return; null bars them all
    Column("at", Time, nullable=False),
    Column("expires_at", Time, index=True),
)

# The days whose posts or totals changed since they were last rolled up.
changed_days = Table(
    "changed_days",
    metadata,
    Column("seq", Serial, primary_key=True),
    Column("source", Name, nullable=False),
    Column("day", Date),
    sqlite_autoincrement=True,
)

authors = Table(
    "authors",
    metadata,
    Column("author", Name, primary_key=True),
    Column("status", Name, nullable=False),
    Column("posts", Integer, nullable=False),
    Column("last_post_at", Time),
    Column("edition", Name, nullable=False),  # a new random value whenever their posts change
    Column("stale_since", Time, index=True),  # set until the rules have seen this edition
    Index(None, "status", "author"),
)

# The dated posts at which an author's status changed.
moves = Table(
    "moves",
    metadata,
    Column("post_key", Name, primary_key=True),
    Column("author", Name, nullable=False, index=True),
    Column("day", Date, nullable=False, index=True),
    Column("before", Name, nullable=False),
    Column("after", Name, nullable=False),
)

alerts = Table(
    "alerts",
    metadata,
    Column("id", Name, primary_key=True),
    Column("kind", Name, nullable=False),
    Column("severity", Name),
    Column("reason", Text, nullable=False),
    Column("created_at", Time),
    Column("raised_at", Time, nullable=False, index=True),
    Column("source", Name),
    Column("series", Name),
    Column("post_key", Name, index=True),
    Column("post_id", Name),
    Column("author", Name, index=True),
    Column("live", Boolean, nullable=False),
    Column("withdrawn", Boolean, nullable=False),
    # What moderators made of it: open, acknowledged, resolved or dismissed.
    Column("state", Name, nullable=False, server_default="open"),
    Column("state_by", Name),
    Column("state_at", Time),
    # The queue and the reminders read only this, and only the part for the states that they want.
    Index(
        "ix_alerts_queue",
        *("state", "withdrawn", "live", "severity", "raised_at"),
        *("kind", "created_at", "state_at", "id"),
    ),
)

outbox = Table(
    "outbox",
    metadata,
    Column("seq", Serial, primary_key=True),
    Column("topic", Name, nullable=False),
    Column("post_key", Name, index=True),
    Column("event", Text, nullable=False),
    sqlite_autoincrement=True,
)

sources = Table(
    "sources",
    metadata,
    Column("name", Name, primary_key=True),
    Column("live", Boolean, nullable=False),
    Column("prefiltered", Boolean, nullable=False),  # collected by keyword: no denominator
    Column("location", Name),  # a hash of an archive's path
    Column("fingerprint", Name),  # a hash of its content
    Column("reading", Name),  # a hash of that and of the flags that it was last read with
    Column("cursor", Text),
    Column("progress", JSON),  # the summary of an unfinished archive, up to its cursor
    Column("checkpoint", Name),  # names the last save, so that a repeat of it adds nothing
)

# The denominators: all posts that a source carried, matched or not.
seen = Table(
    "seen",
    metadata,
    Column("source", Name, primary_key=True),
    Column("hour", BigInteger, primary_key=True, autoincrement=False),  # since the epoch
    Column("posts", BigInteger, nullable=False),  # the most that any pass has counted
    Column("running", BigInteger, nullable=False),  # counted by this pass, up to the cursor
)

# The stretches of time that a live source has collected. What lies between them is a gap.
coverage = Table(
    "coverage",
    metadata,
    Column("source", Name, primary_key=True),
    Column("start", Time, primary_key=True),
    Column("end", Time, nullable=False),
)

dead_letters = Table(
    "dead_letters",
    metadata,
    Column("id", Name, primary_key=True),
    Column("source", Name, nullable=False, index=True),
    Column("line", BigInteger),
    Column("reason", Text, nullable=False),
)

accepted_terms = Table(
    "accepted_terms",
    metadata,
    Column("term", Name, primary_key=True),
    Column("accepted_at", Time, nullable=False),
    Column("accepted_by", Text, nullable=False),
)

leases = Table(
    "leases",
    metadata,
    Column("job", Name, primary_key=True),
    Column("holder", Name, nullable=False),
    Column("until", Time, nullable=False),
)


def all_tables() -> list[Table]:
    """Every table, the features' included, whether or not this process uses them."""
    for module in sorted(Path(__file__).parent.glob("*_schema.py")):
        import_module(f"{__package__}.{module.stem}")
    return metadata.sorted_tables
