"""Corrections, and the model versions learned from them."""

from typing import Literal

from sqlalchemy import JSON, Boolean, Column, Float, Integer, LargeBinary, Table, Text

from smokewatch.store.schema import Name, Serial, Time, metadata

State = Literal["waiting", "learned", "refused", "replaced", "rolled_back"]

# A corrected text. One that came without a stored post's id has a `post_fingerprint` instead of a
# key, and so is purged with any post that carries the same message, whichever arrived first.
examples = Table(
    "examples",
    metadata,
    Column("id", Name, primary_key=True),
    Column("post_key", Name, index=True),
    Column("post_fingerprint", Name, index=True),
    Column("base", Name),  # the bundled model that made `reading`
    Column("reading", LargeBinary),  # kept so that a replay need not run the encoder
    Column("text", Text, nullable=False),
)

# One label for one example. Only the learner moves a row on from `waiting`.
corrections = Table(
    "corrections",
    metadata,
    Column("seq", Serial, primary_key=True),
    Column("example", Name, nullable=False, index=True),
    Column("post_key", Name, index=True),
    Column("post_fingerprint", Name, index=True),
    Column("head", Name, nullable=False),
    Column("label", Name, nullable=False),
    Column("by", Text),
    Column("at", Time, nullable=False),
    Column("state", Name, nullable=False, index=True),
    Column("reason", Text),  # why it was refused
    Column("predicted", Name),  # what the model said just before it was taught this
    Column("learned_in", Integer),
    Column("replaced_in", Integer),
    sqlite_autoincrement=True,
)

# The random sample: the label that the model stored, and the one that a moderator gave.
sampled_labels = Table(
    "sampled_labels",
    metadata,
    Column("post_key", Name, primary_key=True),
    Column("head", Name, primary_key=True),
    Column("predicted", Name, nullable=False),
    Column("label", Name, nullable=False),
    Column("at", Time, nullable=False),
)

# The highest number is in force, and it alone keeps its weights.
model_versions = Table(
    "model_versions",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("base", Name, nullable=False),
    Column("at", Time, nullable=False),
    Column("cause", Name, nullable=False),  # corrections, forgetting, new_model or rollback
    Column("labels", Integer, nullable=False),  # the corrections that it replays
    Column("added", Integer, nullable=False),
    Column("undone", Boolean, nullable=False),
    Column("reference", JSON, nullable=False),  # by head: points gained on the reference set
    Column("weights", LargeBinary),
)

prequential = Table(
    "prequential",
    metadata,
    Column("head", Name, primary_key=True),
    Column("labels", Integer, nullable=False),
    Column("accuracy", Float, nullable=False),
    Column("recent", Float, nullable=False),
    Column("drifts", Integer, nullable=False),
    Column("drifted_at", Time),
)
