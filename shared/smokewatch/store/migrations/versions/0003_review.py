"""Reviews of alerts, tokens and sessions."""

import sqlalchemy as sa
from alembic import op

from smokewatch.store.schema import Name, Serial, Time

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_index(
        "ix_alerts_queue",
        "alerts",
        [
            *("state", "withdrawn", "live", "severity", "raised_at"),
            *("kind", "created_at", "state_at", "id"),
        ],
    )
    op.create_table(
        "access_sessions",
        sa.Column("hash", Name, nullable=False),
        sa.Column("token_hash", Name, nullable=False),
        sa.Column("expires_at", Time, nullable=False),
        sa.PrimaryKeyConstraint("hash"),
    )
    op.create_table(
        "access_tokens",
        sa.Column("name", Name, nullable=False),
        sa.Column("role", Name, nullable=False),
        sa.Column("hash", Name, nullable=False),
        sa.Column("created_at", Time, nullable=False),
        sa.PrimaryKeyConstraint("name"),
        sa.UniqueConstraint("hash"),
    )
    op.create_table(
        "review_claims",
        sa.Column("alert_id", Name, nullable=False),
        sa.Column("post_key", Name, nullable=True),
        sa.Column("moderator", Name, nullable=False),
        sa.Column("until", Time, nullable=False),
        sa.PrimaryKeyConstraint("alert_id"),
    )
    op.create_index("ix_review_claims_post_key", "review_claims", ["post_key"])
    op.create_table(
        "review_log",
        sa.Column("seq", Serial, nullable=False),
        sa.Column("alert_id", Name, nullable=True),
        sa.Column("post_key", Name, nullable=True),
        sa.Column("moderator", Name, nullable=False),
        sa.Column("at", Time, nullable=False),
        sa.Column("action", Name, nullable=False),
        sa.Column("note", sa.Text(), nullable=True),
        sa.Column("labels", sa.JSON(), nullable=True),
        sa.PrimaryKeyConstraint("seq"),
    )
    op.create_index("ix_review_log_alert_id", "review_log", ["alert_id"])
    op.create_index("ix_review_log_post_key", "review_log", ["post_key"])
