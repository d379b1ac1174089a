"""Loads the corrected texts. Each meets the encoder once for each bundled model."""

from collections.abc import Iterable, Sequence

import numpy as np
from sqlalchemy import Connection, bindparam, exists, select

from smokewatch import pulse
from smokewatch.labels import HEADS
from smokewatch.learning.lessons import Example
from smokewatch.models import Classifier, Reading
from smokewatch.store.database import Store
from smokewatch.store.learning_schema import corrections, examples
from smokewatch.store.sql import AnyRow, chunks

_ENDS = np.cumsum([1, *map(len, HEADS.values())])


def load_examples(store: Store, classifier: Classifier, ids: Iterable[str]) -> dict[str, Example]:
    """Those that are still stored."""
    found = {}
    for some in chunks(ids, 500):
        with store.read() as db:
            rows = db.execute(select(examples).where(examples.c.id.in_(some))).all()
        fresh = _read(store, classifier, [row for row in rows if row.base != classifier.version])
        for row in rows:
            reading = _unpack(row.text, fresh.get(row.id, row.reading), classifier)
            found[row.id] = Example(reading, row.post_key)
        pulse.beat()
    return found


def discard_unused(db: Connection) -> None:
    """Erase the texts that no version holds and no rollback could bring back."""
    state = corrections.c.state
    restorable = (state == "replaced") & corrections.c.learned_in.is_not(None)
    used = exists().where(
        corrections.c.example == examples.c.id, state.in_(["waiting", "learned"]) | restorable
    )
    db.execute(examples.delete().where(~used))


def _read(store: Store, classifier: Classifier, rows: Sequence[AnyRow]) -> dict[str, bytes]:
    readings = classifier.read([row.text for row in rows])
    packed = {row.id: _pack(reading) for row, reading in zip(rows, readings, strict=True)}
    if packed:
        update = examples.update().where(examples.c.id == bindparam("example"))
        with store.write() as db:
            db.execute(
                update.values(base=classifier.version),
                [{"example": id_, "reading": data} for id_, data in packed.items()],
            )
    return packed


def _pack(reading: Reading) -> bytes:
    heads = [reading.probabilities[head] for head in HEADS]
    return (
        np.hstack([np.array([reading.relapse]), *heads, reading.embedding]).astype("<f4").tobytes()
    )


def _unpack(text: str, data: bytes, classifier: Classifier) -> Reading:
    relapse, *heads, embedding = np.split(np.frombuffer(data, "<f4"), _ENDS)
    probabilities = dict(zip(HEADS, heads, strict=True))
    thresholds = classifier.encoder.calibration.thresholds
    return Reading(text, embedding, probabilities, float(relapse[0]), thresholds)
