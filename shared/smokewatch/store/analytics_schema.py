"""What analysts' figures are read from. All but the last two tables follow from the posts.

None has a `post_key`: a deleted post's row must stay until its counts have been taken back.
Triggers on `posts` note it in `stale_posts`, and the signals worker does the rest.
"""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    Float,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    column,
    table,
)

from smokewatch.store.schema import Name, Serial, Time, metadata

stale_posts = Table(
    "stale_posts",
    metadata,
    Column("seq", Serial, primary_key=True),
    Column("post_seq", BigInteger, nullable=False),
    sqlite_autoincrement=True,
)

# Each post as it was counted.
entries = Table(
    "entries",
    metadata,
    Column("id", Serial, primary_key=True, autoincrement=False),  # in order of the posts' times
    Column("post_seq", BigInteger, nullable=False, unique=True),
    Column("day", Date, nullable=False),
    Column("source", Name, nullable=False),
    Column("category", Name, nullable=False),
    Column("product", Name, nullable=False),
    Column("status", Name, nullable=False),
    Column("topics", Name, nullable=False),  # names, with a space on each side of each
    Column("private", Boolean, nullable=False),
    Column("standing", Integer, nullable=False),
    Column("message", BigInteger, nullable=False),  # the fingerprint
    Column("precedence", BigInteger, nullable=False),  # the lowest stands for its message
    Column("author", Name),
    Column("model_version", Name, nullable=False),
    Column("lexicon_version", Name, nullable=False),
    Column("terms", JSON, nullable=False),
    Column("claims", JSON(none_as_null=True)),
    Column("profile", LargeBinary),
    # Both hold every column that a filter tests, so that the table itself is not read.
    Index(
        "ix_entries_message", "message", "day", "source", "category", "product", "topics", "private"
    ),
    Index("ix_entries_author", "author", "day", "source", "category", "product", "topics"),
)

# Each entry's words, by its id: FTS5 in SQLite, and a GIN index on `vector` in PostgreSQL.
# The migration spells it out for each, so it is not in the metadata.
post_search = table(
    "post_search", column("rowid", BigInteger), column("tokens", Text), column("vector")
)


def _rollup(name: str, keys: dict[str, Any], *more: Any) -> Table:
    return Table(
        name,
        metadata,
        *(Column(key, kind, primary_key=True, autoincrement=False) for key, kind in keys.items()),
        Column("posts", Integer, nullable=False),
        *more,
        sqlite_with_rowid=False,
    )


# What filters select by. Every post is counted under the topic "", and again under each of its own.
_CELL = {
    "topic": Name,
    "day": Date,
    "source": Name,
    "category": Name,
    "product": Name,
    "standing": Integer,
}

daily_counts = _rollup("daily_counts", _CELL)
daily_claims = _rollup("daily_claims", _CELL | {"item": Name, "relation": Name, "condition": Name})
daily_profiles = _rollup(
    "daily_profiles", _CELL | {"status": Name}, Column("sums", LargeBinary, nullable=False)
)
daily_versions = _rollup(
    "daily_versions", {"day": Date, "source": Name, "model_version": Name, "lexicon_version": Name}
)
# Independent public posts about tobacco that hold each word. The word "" counts them all.
daily_words = _rollup("daily_words", {"source": Name, "day": Date, "word": Name})
# Posts by the terms of the lexicon that they matched.
daily_matches = _rollup("daily_matches", {"source": Name, "day": Date, "term": Name})
# Public posts, over all days.
messages = _rollup("messages", {"message": BigInteger}, Index(None, "posts"))

# The days whose signals, terms and published counts must be worked out again.
due_days = Table(
    "due_days",
    metadata,
    Column("day", Date, primary_key=True),
    Column("mark", BigInteger, nullable=False),  # differs each time that the day falls due
)

# What the metrics topic has been told.
published_counts = Table(
    "published_counts",
    metadata,
    Column("day", Date, primary_key=True),
    Column("counts", JSON, nullable=False),
)

signals = Table(
    "signals",
    metadata,
    Column("day", Date, primary_key=True),
    Column("series", Name, primary_key=True),
    Column("observed", Integer, nullable=False),
    Column("expected", Float, nullable=False),
    Column("posts", Integer, nullable=False),
    Column("p_value", Float, nullable=False),
    Column("sources", JSON, nullable=False),
    Column("examples", JSON, nullable=False),
)

emerging_terms = Table(
    "emerging_terms",
    metadata,
    Column("day", Date, primary_key=True),
    Column("term", Name, primary_key=True),
    Column("days", Integer, nullable=False),
    Column("observed", Integer, nullable=False),
    Column("expected", Float, nullable=False),
    Column("sources", JSON, nullable=False),
    Column("known", Boolean, nullable=False),  # the lexicon has it
)

saved_topics = Table(
    "saved_topics",
    metadata,
    Column("name", Name, primary_key=True),
    Column("query", Text, nullable=False),
)

dismissed_terms = Table(
    "dismissed_terms",
    metadata,
    Column("term", Name, primary_key=True),
    Column("dismissed_at", Time, nullable=False),
    Column("dismissed_by", Text, nullable=False),
)
