"""Turns waiting corrections into the next version."""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import Connection, bindparam, select

from smokewatch import metrics
from smokewatch.learning import versions
from smokewatch.learning.examples import discard_unused, load_examples
from smokewatch.learning.guard import LOWERS, Candidate, Guard, lowers_urgent
from smokewatch.learning.lessons import Lesson, outdated
from smokewatch.learning.reference import Reference
from smokewatch.learning.reports import Version
from smokewatch.learning.tracking import track
from smokewatch.learning.weights import Weights
from smokewatch.models import Classifier, decide
from smokewatch.store.learning_schema import State, corrections
from smokewatch.store.sql import AnyRow
from smokewatch.work import Context

_OPEN = corrections.c.state.in_(["waiting", "learned"])
_ROWS = select(*corrections.c["seq", "example", "head", "label", "state", "predicted"])


@dataclass(frozen=True)
class _Snapshot:
    version: Version | None
    rebuild_cause: str | None
    weights: Weights
    rows: dict[int, AnyRow]  # waiting or learned, oldest first


@dataclass(frozen=True)
class _Outcome:
    candidate: Candidate
    changes: dict[Lesson, tuple[State, str | None]]
    predicted: dict[Lesson, str]


class Learner:
    """Works outside any transaction, and publishes only if what it worked from still stands."""

    def __init__(self, context: Context, classifier: Classifier) -> None:
        self._context = context
        self._classifier = classifier
        self._reference = Reference(classifier.read)

    def run(self) -> None:
        """Decide every waiting correction, and bring the version in force up to date."""
        store = self._context.store
        while not self._context.stopping.is_set():
            with store.read() as db:
                snapshot = self._snapshot(db)
            waiting = any(row.state == "waiting" for row in snapshot.rows.values())
            if not (waiting or snapshot.rebuild_cause):
                return
            outcome = self._learn(snapshot)
            with store.write() as db:
                if not _stands(db, snapshot):
                    continue
                self._publish(db, snapshot, outcome)
            decided = Counter((one.head, state) for one, (state, _) in outcome.changes.items())
            for labels, number in decided.items():
                metrics.CORRECTIONS.labels(*labels).inc(number)
            track(store)
            if snapshot.rebuild_cause == "forgetting":
                store.scrub()
            return

    def _snapshot(self, db: Connection) -> _Snapshot:
        version, base = versions.in_force(db), self._classifier.version
        data = versions.weights_of(db, version) if version and version.base == base else None
        return _Snapshot(
            version,
            versions.rebuild_cause(db, version, base),
            Weights.from_bytes(data) if data else Weights({}),
            {row.seq: row for row in db.execute(_ROWS.where(_OPEN).order_by(corrections.c.seq))},
        )

    def _learn(self, snapshot: _Snapshot) -> _Outcome:
        rows = snapshot.rows
        ids = dict.fromkeys(row.example for row in rows.values())
        examples = load_examples(self._context.store, self._classifier, ids)
        lessons = [
            Lesson(row.seq, examples[row.example], row.head, row.label)
            for row in rows.values()
            if row.example in examples
        ]
        new = {lesson for lesson in lessons if rows[lesson.seq].state == "waiting"}
        foresee = cache(lambda example: decide(example.reading, snapshot.weights))
        predicted = {lesson: getattr(foresee(lesson.example), lesson.head) for lesson in new}

        changes: dict[Lesson, tuple[State, str | None]] = {}
        changes |= {lesson: ("refused", LOWERS) for lesson in lessons if lowers_urgent(lesson)}
        changes |= dict.fromkeys(outdated(lessons), ("replaced", None))
        lessons = [lesson for lesson in lessons if lesson not in changes]
        guard = Guard(self._reference, snapshot.weights)
        candidate = guard.admit(
            [lesson for lesson in lessons if lesson not in new],
            [lesson for lesson in lessons if lesson in new],
        )
        changes |= {lesson: ("refused", reason) for lesson, reason in guard.refused.items()}
        changes |= {lesson: ("learned", None) for lesson in candidate.lessons if lesson in new}
        return _Outcome(candidate, changes, predicted)

    def _publish(self, db: Connection, snapshot: _Snapshot, outcome: _Outcome) -> None:
        number = snapshot.version.number + 1 if snapshot.version else 1
        rows: dict[State, list[dict[str, Any]]] = {}
        for lesson, (state, reason) in outcome.changes.items():
            predicted = outcome.predicted.get(lesson, snapshot.rows[lesson.seq].predicted)
            row = {"row": lesson.seq, "state": state, "reason": reason, "predicted": predicted}
            when = {"learned": {"learned_in": number}, "replaced": {"replaced_in": number}}
            rows.setdefault(state, []).append(row | when.get(state, {}))
        for some in rows.values():
            db.execute(corrections.update().where(corrections.c.seq == bindparam("row")), some)
        if rows.keys() - {"learned"} or snapshot.rebuild_cause:
            discard_unused(db)

        added, kept = len(rows.get("learned", ())), len(outcome.candidate.lessons)
        taught = added or kept != sum(row.state == "learned" for row in snapshot.rows.values())
        if taught or snapshot.rebuild_cause:
            versions.publish(
                db,
                number,
                self._classifier.version,
                "corrections" if added else snapshot.rebuild_cause or "corrections",
                labels=kept,
                added=added,
                points=outcome.candidate.comparison.points,
                weights=outcome.candidate.weights.to_bytes(),
                now=self._context.now(),
            )


def _stands(db: Connection, snapshot: _Snapshot) -> bool:
    """False after a purge, a rollback, or another process's publishing. New rows can wait."""
    query = select(corrections.c.seq, corrections.c.state)
    now = db.execute(query.where(_OPEN, corrections.c.seq <= max(snapshot.rows, default=0)))
    then = {(row.seq, row.state) for row in snapshot.rows.values()}
    return versions.in_force(db) == snapshot.version and set(map(tuple, now)) == then
