"""Roll-ups, the search index, signals, topics and emerging terms."""

import sqlalchemy as sa
from alembic import op

from smokewatch.store.schema import Name, Serial, Time

revision = "0005"
down_revision = "0004"

NOTE_STALE = "INSERT INTO stale_posts (post_seq) VALUES (OLD.seq);"
STATEMENTS = {
    "sqlite": [
        "CREATE VIRTUAL TABLE post_search USING fts5(tokens, tokenize = ascii, columnsize = 0)",
        f"CREATE TRIGGER post_deleted AFTER DELETE ON posts BEGIN {NOTE_STALE} END",
        f"CREATE TRIGGER post_updated AFTER UPDATE ON posts BEGIN {NOTE_STALE} END",
    ],
    "postgresql": [
        "CREATE TABLE post_search "
        "(rowid bigint PRIMARY KEY, tokens text NOT NULL, vector tsvector NOT NULL)",
        "CREATE INDEX post_search_vector ON post_search USING gin (vector)",
        "CREATE FUNCTION note_stale() RETURNS trigger LANGUAGE plpgsql "
        f"AS 'BEGIN {NOTE_STALE} RETURN NULL; END'",
        "CREATE TRIGGER post_changed AFTER UPDATE OR DELETE ON posts "
        "FOR EACH ROW EXECUTE FUNCTION note_stale()",
    ],
}


def upgrade() -> None:
    op.create_table(
        "daily_claims",
        sa.Column("topic", Name, autoincrement=False, nullable=False),
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False),
        sa.Column("source", Name, autoincrement=False, nullable=False),
        sa.Column("category", Name, autoincrement=False, nullable=False),
        sa.Column("product", Name, autoincrement=False, nullable=False),
        sa.Column("standing", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("item", Name, autoincrement=False, nullable=False),
        sa.Column("relation", Name, autoincrement=False, nullable=False),
        sa.Column("condition", Name, autoincrement=False, nullable=False),
        sa.Column("posts", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint(
            "topic",
            "day",
            "source",
            "category",
            "product",
            "standing",
            "item",
            "relation",
            "condition",
        ),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "daily_counts",
        sa.Column("topic", Name, autoincrement=False, nullable=False),
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False),
        sa.Column("source", Name, autoincrement=False, nullable=False),
        sa.Column("category", Name, autoincrement=False, nullable=False),
        sa.Column("product", Name, autoincrement=False, nullable=False),
        sa.Column("standing", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("posts", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("topic", "day", "source", "category", "product", "standing"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "daily_matches",
        sa.Column("source", Name, autoincrement=False, nullable=False),
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False),
        sa.Column("term", Name, autoincrement=False, nullable=False),
        sa.Column("posts", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("source", "day", "term"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "daily_profiles",
        sa.Column("topic", Name, autoincrement=False, nullable=False),
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False),
        sa.Column("source", Name, autoincrement=False, nullable=False),
        sa.Column("category", Name, autoincrement=False, nullable=False),
        sa.Column("product", Name, autoincrement=False, nullable=False),
        sa.Column("standing", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("status", Name, autoincrement=False, nullable=False),
        sa.Column("posts", sa.Integer(), nullable=False),
        sa.Column("sums", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint(
            "topic", "day", "source", "category", "product", "standing", "status"
        ),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "daily_versions",
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False),
        sa.Column("source", Name, autoincrement=False, nullable=False),
        sa.Column("model_version", Name, autoincrement=False, nullable=False),
        sa.Column("lexicon_version", Name, autoincrement=False, nullable=False),
        sa.Column("posts", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("day", "source", "model_version", "lexicon_version"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "daily_words",
        sa.Column("source", Name, autoincrement=False, nullable=False),
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False),
        sa.Column("word", Name, autoincrement=False, nullable=False),
        sa.Column("posts", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("source", "day", "word"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "dismissed_terms",
        sa.Column("term", Name, nullable=False),
        sa.Column("dismissed_at", Time, nullable=False),
        sa.Column("dismissed_by", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("term"),
    )
    op.create_table(
        "due_days",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("mark", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("day"),
    )
    op.create_table(
        "emerging_terms",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("term", Name, nullable=False),
        sa.Column("days", sa.Integer(), nullable=False),
        sa.Column("observed", sa.Integer(), nullable=False),
        sa.Column("expected", sa.Float(), nullable=False),
        sa.Column("sources", sa.JSON(), nullable=False),
        sa.Column("known", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("day", "term"),
    )
    op.create_table(
        "entries",
        sa.Column("id", Serial, autoincrement=False, nullable=False),
        sa.Column("post_seq", sa.BigInteger(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("source", Name, nullable=False),
        sa.Column("category", Name, nullable=False),
        sa.Column("product", Name, nullable=False),
        sa.Column("status", Name, nullable=False),
        sa.Column("topics", Name, nullable=False),
        sa.Column("private", sa.Boolean(), nullable=False),
        sa.Column("standing", sa.Integer(), nullable=False),
        sa.Column("message", sa.BigInteger(), nullable=False),
        sa.Column("precedence", sa.BigInteger(), nullable=False),
        sa.Column("author", Name, nullable=True),
        sa.Column("model_version", Name, nullable=False),
        sa.Column("lexicon_version", Name, nullable=False),
        sa.Column("terms", sa.JSON(), nullable=False),
        sa.Column("claims", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("profile", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("post_seq"),
    )
    op.create_index(
        "ix_entries_author", "entries", ["author", "day", "source", "category", "product", "topics"]
    )
    op.create_index(
        "ix_entries_message",
        "entries",
        ["message", "day", "source", "category", "product", "topics", "private"],
    )
    op.create_table(
        "messages",
        sa.Column("message", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("posts", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("message"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_messages_posts", "messages", ["posts"])
    op.create_table(
        "published_counts",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("counts", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("day"),
    )
    op.create_table(
        "saved_topics",
        sa.Column("name", Name, nullable=False),
        sa.Column("query", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "signals",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("series", Name, nullable=False),
        sa.Column("observed", sa.Integer(), nullable=False),
        sa.Column("expected", sa.Float(), nullable=False),
        sa.Column("posts", sa.Integer(), nullable=False),
        sa.Column("p_value", sa.Float(), nullable=False),
        sa.Column("sources", sa.JSON(), nullable=False),
        sa.Column("examples", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("day", "series"),
    )
    op.create_table(
        "stale_posts",
        sa.Column("seq", Serial, nullable=False),
        sa.Column("post_seq", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("seq"),
        sqlite_autoincrement=True,
    )
    for statement in STATEMENTS[op.get_bind().dialect.name]:
        op.execute(statement)
