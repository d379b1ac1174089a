"""Prequential accuracy: how often the model was right just before each correction."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from river import drift, metrics, utils
from sqlalchemy import Connection, select

from smokewatch.labels import HEADS, Head
from smokewatch.learning.reports import Progress
from smokewatch.store.database import Store
from smokewatch.store.learning_schema import corrections, prequential
from smokewatch.store.sql import AnyRow

RECENT = 200


def track(store: Store) -> None:
    """Work the figures out afresh, so that they outlive a restart and omit what is forgotten."""
    with store.read() as db:
        streams = {head: _stream(db, head) for head in HEADS}
    rows = [asdict(measure(head, stream)) for head, stream in streams.items() if stream]
    with store.write() as db:
        db.execute(prequential.delete())
        if rows:
            db.execute(prequential.insert(), rows)


def _stream(db: Connection, head: Head) -> Sequence[AnyRow]:
    query = select(*corrections.c["label", "predicted", "at"]).order_by(corrections.c.seq)
    judged = corrections.c.predicted.is_not(None) & corrections.c.state.in_(["learned", "replaced"])
    return db.execute(query.where(corrections.c.head == head, judged)).all()


def measure(head: Head, stream: Sequence[AnyRow]) -> Progress:
    overall = metrics.Accuracy()
    recent: Any = utils.Rolling(metrics.Accuracy, window_size=RECENT)  # forwards get() untyped
    detector, drifts = drift.ADWIN(), []
    for label, predicted, at in stream:
        overall.update(label, predicted)
        recent.update(label, predicted)
        detector.update(label == predicted)
        if detector.drift_detected:
            drifts.append(at)
    last = drifts[-1] if drifts else None
    return Progress(head, len(stream), overall.get(), recent.get(), len(drifts), last)
