"""Corrections and model versions."""

import sqlalchemy as sa
from alembic import op

from smokewatch.store.schema import Name, Serial, Time

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "corrections",
        sa.Column("seq", Serial, nullable=False),
        sa.Column("example", Name, nullable=False),
        sa.Column("post_key", Name, nullable=True),
        sa.Column("post_fingerprint", Name, nullable=True),
        sa.Column("head", Name, nullable=False),
        sa.Column("label", Name, nullable=False),
        sa.Column("by", sa.Text(), nullable=True),
        sa.Column("at", Time, nullable=False),
        sa.Column("state", Name, nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("predicted", Name, nullable=True),
        sa.Column("learned_in", sa.Integer(), nullable=True),
        sa.Column("replaced_in", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("seq"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_corrections_example", "corrections", ["example"])
    op.create_index("ix_corrections_post_fingerprint", "corrections", ["post_fingerprint"])
    op.create_index("ix_corrections_post_key", "corrections", ["post_key"])
    op.create_index("ix_corrections_state", "corrections", ["state"])
    op.create_table(
        "examples",
        sa.Column("id", Name, nullable=False),
        sa.Column("post_key", Name, nullable=True),
        sa.Column("post_fingerprint", Name, nullable=True),
        sa.Column("base", Name, nullable=True),
        sa.Column("reading", sa.LargeBinary(), nullable=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_examples_post_fingerprint", "examples", ["post_fingerprint"])
    op.create_index("ix_examples_post_key", "examples", ["post_key"])
    op.create_table(
        "model_versions",
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("base", Name, nullable=False),
        sa.Column("at", Time, nullable=False),
        sa.Column("cause", Name, nullable=False),
        sa.Column("labels", sa.Integer(), nullable=False),
        sa.Column("added", sa.Integer(), nullable=False),
        sa.Column("undone", sa.Boolean(), nullable=False),
        sa.Column("reference", sa.JSON(), nullable=False),
        sa.Column("weights", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_table(
        "prequential",
        sa.Column("head", Name, nullable=False),
        sa.Column("labels", sa.Integer(), nullable=False),
        sa.Column("accuracy", sa.Float(), nullable=False),
        sa.Column("recent", sa.Float(), nullable=False),
        sa.Column("drifts", sa.Integer(), nullable=False),
        sa.Column("drifted_at", Time, nullable=True),
        sa.PrimaryKeyConstraint("head"),
    )
    op.create_table(
        "sampled_labels",
        sa.Column("post_key", Name, nullable=False),
        sa.Column("head", Name, nullable=False),
        sa.Column("predicted", Name, nullable=False),
        sa.Column("label", Name, nullable=False),
        sa.Column("at", Time, nullable=False),
        sa.PrimaryKeyConstraint("post_key", "head"),
    )
