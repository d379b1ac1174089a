"""What moderators did with alerts, and who may sign in."""

from sqlalchemy import JSON, Column, Table, Text

from smokewatch.store.schema import Name, Serial, Time, metadata

# Who is working on an alert. A claim past its time counts for nothing.
review_claims = Table(
    "review_claims",
    metadata,
    Column("alert_id", Name, primary_key=True),
    Column("post_key", Name, index=True),
    Column("moderator", Name, nullable=False),
    Column("until", Time, nullable=False),
)

review_log = Table(
    "review_log",
    metadata,
    Column("seq", Serial, primary_key=True),
    Column("alert_id", Name, index=True),
    Column("post_key", Name, index=True),
    Column("moderator", Name, nullable=False),
    Column("at", Time, nullable=False),
    Column("action", Name, nullable=False),
    Column("note", Text),
    Column("labels", JSON),
)

access_tokens = Table(
    "access_tokens",
    metadata,
    Column("name", Name, primary_key=True),
    Column("role", Name, nullable=False),
    Column("hash", Name, nullable=False, unique=True),
    Column("created_at", Time, nullable=False),
)

access_sessions = Table(
    "access_sessions",
    metadata,
    Column("hash", Name, primary_key=True),
    Column("token_hash", Name, nullable=False),
    Column("expires_at", Time, nullable=False),
)
