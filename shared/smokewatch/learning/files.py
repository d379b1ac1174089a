"""Learns from a file of corrections, and says what became of each row."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from smokewatch.errors import UserError
from smokewatch.events import Correction
from smokewatch.labels import Head
from smokewatch.learning import versions
from smokewatch.learning.corrections import NO_POST, Receipt, submit_each
from smokewatch.learning.rows import correction_of
from smokewatch.learning.upkeep import Upkeep
from smokewatch.records import Reject
from smokewatch.store.learning_schema import corrections
from smokewatch.store.sql import AnyRow, chunks
from smokewatch.work import Context

MAX_ROWS = 100_000


@dataclass(frozen=True)
class Problem:
    line: int
    head: Head | None  # None for the whole row
    reason: str


@dataclass
class Outcome:
    """Counts of rows. One with several labels is refused if any of them is."""

    read: int = 0
    learned: int = 0
    refused: int = 0
    rejected: int = 0  # not a correction, so not stored
    relabelled: int = 0  # named a stored post
    model_version: str | None = None
    problems: list[Problem] = field(default_factory=list)


def learn_rows(context: Context, rows: Iterable[tuple[int, dict[str, object]] | Reject]) -> Outcome:
    """Returns once every row is decided."""
    outcome = Outcome()
    read = _read(rows, outcome)
    receipts = submit_each(context, [correction for _, correction in read]) if read else []
    seqs = [seq for receipt in receipts for seq in receipt.rows.values()]
    states: dict[int, AnyRow] = {}
    if seqs:
        waiting = select(corrections.c.seq).where(
            corrections.c.state == "waiting", corrections.c.seq <= max(seqs)
        )
        Upkeep(context).see_through(lambda db: db.scalar(waiting.limit(1)) is None)
        with context.store.read() as db:
            states, version = _states(db, seqs), versions.in_force(db)
        outcome.model_version = version.name if version else None
    for (line, _), receipt in zip(read, receipts, strict=True):
        _tally(outcome, line, receipt, states)
    outcome.problems.sort(key=lambda problem: problem.line)
    return outcome


def _read(
    rows: Iterable[tuple[int, dict[str, object]] | Reject], outcome: Outcome
) -> list[tuple[int, Correction]]:
    read = []
    for row in rows:
        outcome.read += 1
        if outcome.read > MAX_ROWS:
            raise UserError(f"The file has more than {MAX_ROWS:,} rows, so none was taken.")
        if isinstance(row, Reject):
            _reject(outcome, row.line, row.reason)
            continue
        line, cells = row
        try:
            read.append((line, correction_of(cells)))
        except UserError as error:
            _reject(outcome, line, str(error))
    return read


def _reject(outcome: Outcome, line: int, reason: str) -> None:
    outcome.rejected += 1
    outcome.problems.append(Problem(line, None, reason))


def _states(db: Connection, seqs: list[int]) -> dict[int, AnyRow]:
    query = select(*corrections.c["seq", "state", "reason"])
    return {
        row.seq: row
        for some in chunks(seqs)
        for row in db.execute(query.where(corrections.c.seq.in_(some)))
    }


def _tally(outcome: Outcome, line: int, receipt: Receipt, states: dict[int, AnyRow]) -> None:
    if receipt.fault:
        _reject(outcome, line, receipt.fault)
        return
    problems = [
        Problem(line, head, reason)
        for head, seq in receipt.rows.items()
        if (reason := _reason(states.get(seq), overruled=head in receipt.overruled))
    ]
    outcome.problems += problems
    outcome.refused += bool(problems)
    outcome.learned += not problems
    outcome.relabelled += receipt.relabelled


def _reason(row: AnyRow | None, *, overruled: bool) -> str | None:
    if row is None:
        return NO_POST
    if overruled or row.state == "replaced":
        return "A later correction of the same text replaces it."
    return "It was rolled back." if row.state == "rolled_back" else row.reason
