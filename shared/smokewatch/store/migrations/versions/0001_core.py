"""The posts, and what the pipeline keeps beside them."""

import sqlalchemy as sa
from alembic import op

from smokewatch.store.schema import Name, Serial, Time

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "accepted_terms",
        sa.Column("term", Name, nullable=False),
        sa.Column("accepted_at", Time, nullable=False),
        sa.Column("accepted_by", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("term"),
    )
    op.create_table(
        "alerts",
        sa.Column("id", Name, nullable=False),
        sa.Column("kind", Name, nullable=False),
        sa.Column("severity", Name, nullable=True),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("created_at", Time, nullable=True),
        sa.Column("raised_at", Time, nullable=False),
        sa.Column("source", Name, nullable=True),
        sa.Column("series", Name, nullable=True),
        sa.Column("post_key", Name, nullable=True),
        sa.Column("post_id", Name, nullable=True),
        sa.Column("author", Name, nullable=True),
        sa.Column("live", sa.Boolean(), nullable=False),
        sa.Column("withdrawn", sa.Boolean(), nullable=False),
        sa.Column("state", Name, nullable=False, server_default="open"),
        sa.Column("state_by", Name, nullable=True),
        sa.Column("state_at", Time, nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_alerts_author", "alerts", ["author"])
    op.create_index("ix_alerts_post_key", "alerts", ["post_key"])
    op.create_index("ix_alerts_raised_at", "alerts", ["raised_at"])
    op.create_table(
        "authors",
        sa.Column("author", Name, nullable=False),
        sa.Column("status", Name, nullable=False),
        sa.Column("posts", sa.Integer(), nullable=False),
        sa.Column("last_post_at", Time, nullable=True),
        sa.Column("edition", Name, nullable=False),
        sa.Column("stale_since", Time, nullable=True),
        sa.PrimaryKeyConstraint("author"),
    )
    op.create_index("ix_authors_stale_since", "authors", ["stale_since"])
    op.create_index("ix_authors_status_author", "authors", ["status", "author"])
    op.create_table(
        "changed_days",
        sa.Column("seq", Serial, nullable=False),
        sa.Column("source", Name, nullable=False),
        sa.Column("day", sa.Date(), nullable=True),
        sa.PrimaryKeyConstraint("seq"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "coverage",
        sa.Column("source", Name, nullable=False),
        sa.Column("start", Time, nullable=False),
        sa.Column("end", Time, nullable=False),
        sa.PrimaryKeyConstraint("source", "start"),
    )
    op.create_table(
        "dead_letters",
        sa.Column("id", Name, nullable=False),
        sa.Column("source", Name, nullable=False),
        sa.Column("line", sa.BigInteger(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_dead_letters_source", "dead_letters", ["source"])
    op.create_table(
        "facts",
        sa.Column("name", Name, nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "leases",
        sa.Column("job", Name, nullable=False),
        sa.Column("holder", Name, nullable=False),
        sa.Column("until", Time, nullable=False),
        sa.PrimaryKeyConstraint("job"),
    )
    op.create_table(
        "moves",
        sa.Column("post_key", Name, nullable=False),
        sa.Column("author", Name, nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("before", Name, nullable=False),
        sa.Column("after", Name, nullable=False),
        sa.PrimaryKeyConstraint("post_key"),
    )
    op.create_index("ix_moves_author", "moves", ["author"])
    op.create_index("ix_moves_day", "moves", ["day"])
    op.create_table(
        "outbox",
        sa.Column("seq", Serial, nullable=False),
        sa.Column("topic", Name, nullable=False),
        sa.Column("post_key", Name, nullable=True),
        sa.Column("event", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("seq"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_outbox_post_key", "outbox", ["post_key"])
    op.create_table(
        "posts",
        sa.Column("seq", Serial, nullable=False),
        sa.Column("key", Name, nullable=False),
        sa.Column("id", Name, nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("source", Name, nullable=False),
        sa.Column("platform", Name, nullable=False),
        sa.Column("author", Name, nullable=True),
        sa.Column("author_tag", Name, nullable=True),
        sa.Column("created_at", Time, nullable=True),
        sa.Column("day", sa.Date(), nullable=True),
        sa.Column("received_at", Time, nullable=False),
        sa.Column("fingerprint", Name, nullable=False),
        sa.Column("repost", sa.Boolean(), nullable=False),
        sa.Column("live", sa.Boolean(), nullable=False),
        sa.Column("private", sa.Boolean(), nullable=False),
        sa.Column("category", Name, nullable=False),
        sa.Column("product", Name, nullable=False),
        sa.Column("status", Name, nullable=False),
        sa.Column("severity", Name, nullable=False),
        sa.Column("relapse", sa.Boolean(), nullable=False),
        sa.Column("corrected", sa.Boolean(), nullable=False),
        sa.Column("confidence", sa.JSON(), nullable=False),
        sa.Column("claims", sa.JSON(), nullable=False),
        sa.Column("matched_terms", sa.JSON(), nullable=False),
        sa.Column("model_version", Name, nullable=False),
        sa.Column("lexicon_version", Name, nullable=True),
        sa.Column("url", sa.Text(), nullable=True),
        sa.Column("passage", sa.Text(), nullable=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("seq"),
        sa.UniqueConstraint("key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_posts_author_created_at", "posts", ["author", "created_at"])
    op.create_index("ix_posts_id", "posts", ["id"])
    op.create_index("ix_posts_received_at", "posts", ["received_at"])
    op.create_index("ix_posts_source_day", "posts", ["source", "day"])
    op.create_table(
        "seen",
        sa.Column("source", Name, nullable=False),
        sa.Column("hour", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("posts", sa.BigInteger(), nullable=False),
        sa.Column("running", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("source", "hour"),
    )
    op.create_table(
        "sources",
        sa.Column("name", Name, nullable=False),
        sa.Column("live", sa.Boolean(), nullable=False),
        sa.Column("prefiltered", sa.Boolean(), nullable=False),
        sa.Column("location", Name, nullable=True),
        sa.Column("fingerprint", Name, nullable=True),
        sa.Column("reading", Name, nullable=True),
        sa.Column("cursor", sa.Text(), nullable=True),
        sa.Column("progress", sa.JSON(), nullable=True),
        sa.Column("checkpoint", Name, nullable=True),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "tombstones",
        sa.Column("mark", Name, nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=True),
        sa.Column("at", Time, nullable=False),
        sa.Column("expires_at", Time, nullable=True),
        sa.PrimaryKeyConstraint("mark"),
    )
    op.create_index("ix_tombstones_expires_at", "tombstones", ["expires_at"])
