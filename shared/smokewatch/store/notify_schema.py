"""The outbox of each alert channel."""

from sqlalchemy import Column, Index, Integer, Table, Text

from smokewatch.store.schema import Name, Time, metadata

deliveries = Table(
    "deliveries",
    metadata,
    Column("channel", Name, primary_key=True),
    Column("id", Name, primary_key=True),
    Column("alert_id", Name, index=True),
    Column("post_key", Name, index=True),
    Column("topic", Name),  # what repeats are recognised by: the kind of alert and its author
    Column("rank", Integer, nullable=False),  # lowest first
    Column("state", Name, nullable=False),  # pending, sent, repeat, for_digest or digested
    Column("notice", Text, nullable=False),
    Column("queued_at", Time, nullable=False),
    Column("due_at", Time, nullable=False),
    Column("held_until", Time),  # the service's Retry-After, which binds the whole channel
    Column("attempts", Integer, nullable=False),
    Index(None, "channel", "state", "rank", "due_at"),
    Index(None, "channel", "queued_at"),
)
