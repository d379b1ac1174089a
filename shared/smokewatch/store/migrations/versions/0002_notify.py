"""The outbox of each alert channel."""

import sqlalchemy as sa
from alembic import op

from smokewatch.store.schema import Name, Time

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "deliveries",
        sa.Column("channel", Name, nullable=False),
        sa.Column("id", Name, nullable=False),
        sa.Column("alert_id", Name, nullable=True),
        sa.Column("post_key", Name, nullable=True),
        sa.Column("topic", Name, nullable=True),
        sa.Column("rank", sa.Integer(), nullable=False),
        sa.Column("state", Name, nullable=False),
        sa.Column("notice", sa.Text(), nullable=False),
        sa.Column("queued_at", Time, nullable=False),
        sa.Column("due_at", Time, nullable=False),
        sa.Column("held_until", Time, nullable=True),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("channel", "id"),
    )
    op.create_index("ix_deliveries_alert_id", "deliveries", ["alert_id"])
    op.create_index("ix_deliveries_channel_queued_at", "deliveries", ["channel", "queued_at"])
    op.create_index(
        "ix_deliveries_channel_state_rank_due_at",
        "deliveries",
        ["channel", "state", "rank", "due_at"],
    )
    op.create_index("ix_deliveries_post_key", "deliveries", ["post_key"])
