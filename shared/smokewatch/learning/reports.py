"""How the model is doing, for the review page, the dashboard and `smokewatch models`."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import get_args

from sqlalchemy import Connection, func, select

from smokewatch.evaluation import share
from smokewatch.labels import HEADS, Head
from smokewatch.store.learning_schema import (
    State,
    corrections,
    model_versions,
    prequential,
    sampled_labels,
)


@dataclass(frozen=True)
class Accuracy:
    """How often the model was right on the random sample, with a 95% interval."""

    head: Head
    posts: int
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Version:
    number: int
    base: str
    at: datetime
    cause: str
    labels: int
    added: int
    undone: bool
    reference: dict[Head, float]

    @property
    def name(self) -> str:
        """As verdicts give it. A version that holds no correction is the bundled model."""
        return f"{self.base}+{self.number}" if self.labels else self.base


@dataclass(frozen=True)
class Progress:
    """Accuracy on corrections just before each was taught. People mostly correct mistakes."""

    head: Head
    labels: int
    accuracy: float
    recent: float
    drifts: int
    drifted_at: datetime | None


@dataclass(frozen=True)
class Refusal:
    head: Head
    reason: str
    labels: int


@dataclass(frozen=True)
class ModelReport:
    """Holds no text, author or moderator, so any viewer may see it."""

    versions: list[Version]
    accuracy: list[Accuracy]
    progress: list[Progress]
    corrections: dict[State, int]
    refusals: list[Refusal]


def live_accuracy(db: Connection) -> list[Accuracy]:
    """For each head that has a sample: the model's stored labels against a moderator's."""
    head = sampled_labels.c.head
    right = func.count().filter(sampled_labels.c.predicted == sampled_labels.c.label)
    counts = {
        row[0]: row[1:] for row in db.execute(select(head, right, func.count()).group_by(head))
    }
    return [
        Accuracy(head, counts[head][1], estimate.value, estimate.low, estimate.high)
        for head in HEADS
        if head in counts and (estimate := share(*counts[head]))
    ]


def versions(db: Connection, limit: int | None = None) -> list[Version]:
    """Newest first. The first is in force."""
    query = select(*(model_versions.c[column.name] for column in fields(Version)))
    rows = db.execute(query.order_by(model_versions.c.number.desc()).limit(limit))
    return [Version(*row) for row in rows]


def progress(db: Connection) -> list[Progress]:
    rows = {row.head: Progress(**row._asdict()) for row in db.execute(select(prequential))}
    return [rows[head] for head in HEADS if head in rows]


def refusals(db: Connection) -> list[Refusal]:
    """Commonest first."""
    group = corrections.c["head", "reason"]
    query = (
        select(*group, func.count().label("labels"))
        .where(corrections.c.state == "refused")
        .group_by(*group)
    )
    rows = db.execute(query.order_by(func.count().desc(), *group))
    return [Refusal(row.head, row.reason, row.labels) for row in rows]


def count(db: Connection, state: State) -> int:
    return db.execute(select(func.count()).where(corrections.c.state == state)).scalar_one()


def model_report(db: Connection, limit: int = 20) -> ModelReport:
    return ModelReport(
        versions=versions(db, limit),
        accuracy=live_accuracy(db),
        progress=progress(db),
        corrections={state: count(db, state) for state in get_args(State)},
        refusals=refusals(db),
    )
