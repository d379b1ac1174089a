"""Emerging terms as analysts see them, and their decisions on them."""

from dataclasses import dataclass
from datetime import date, datetime

from sqlalchemy import Connection, select

from smokewatch.analytics import state
from smokewatch.analytics.days import shift
from smokewatch.analytics.entries import PUBLIC
from smokewatch.analytics.filters import Filters, found
from smokewatch.analytics.query import Phrase, tagged
from smokewatch.errors import UserError
from smokewatch.settings.lexicon import LexiconSettings
from smokewatch.store.analytics_schema import dismissed_terms, emerging_terms
from smokewatch.store.schema import accepted_terms
from smokewatch.store.sql import insert_new

MAX_TERM_CHARS = 200


@dataclass(frozen=True)
class TermRow:
    term: str
    day: date
    days: int  # the length of the window that ends on `day`
    observed: int
    expected: float


@dataclass(frozen=True)
class Decision:
    term: str
    accepted: bool
    at: datetime
    by: str


def terms(db: Connection, filters: Filters) -> list[TermRow]:
    """Each day on which an undecided word stood out, newest first."""
    return [row for row in _undecided(db, filters) if _occurs(db, row, filters)]


def proposals(db: Connection, filters: Filters) -> list[TermRow]:
    """Each such word once, on its strongest day. The strongest come first."""
    best: dict[str, TermRow] = {}
    for row in sorted(_undecided(db, filters), key=_strength, reverse=True):
        best.setdefault(row.term, row)
    return [row for row in best.values() if _occurs(db, row, filters)]


def accept(db: Connection, term: str, by: str, now: datetime) -> None:
    """Add a line to the lexicon. Running filters take it up within seconds."""
    from smokewatch.lexicon import load_lexicon

    term = _tidy(term)
    try:
        # A line that did not parse would stop every filter.
        load_lexicon(LexiconSettings(bundled=()), [term])
    except UserError as error:
        _, at_line, reason = str(error).partition("line 1: ")
        raise UserError(f"Not accepted: {reason if at_line else 'this is not a term.'}") from None
    db.execute(dismissed_terms.delete().where(dismissed_terms.c.term == term))
    insert_new(db, accepted_terms, [{"term": term, "accepted_at": now, "accepted_by": by}])
    state.advance(db, "findings")


def dismiss(db: Connection, term: str, by: str, now: datetime) -> None:
    """Stop proposing a word, and take it out of the lexicon if it had been accepted."""
    term = _tidy(term)
    db.execute(accepted_terms.delete().where(accepted_terms.c.term == term))
    insert_new(db, dismissed_terms, [{"term": term, "dismissed_at": now, "dismissed_by": by}])
    state.advance(db, "findings")


def retract(db: Connection, term: str) -> None:
    """Undo either decision."""
    tables = accepted_terms, dismissed_terms
    if not sum(db.execute(t.delete().where(t.c.term == _tidy(term))).rowcount for t in tables):
        raise UserError("That term has been neither accepted nor dismissed.")
    state.advance(db, "findings")


def decisions(db: Connection) -> list[Decision]:
    made = [
        Decision(term, table is accepted_terms, at, by)
        for table in (accepted_terms, dismissed_terms)
        for term, at, by in db.execute(select(table).order_by(table.c.term))
    ]
    return sorted(made, key=lambda decision: decision.at, reverse=True)


def _tidy(term: str) -> str:
    term = " ".join(term.lower().split())
    if not 0 < len(term) <= MAX_TERM_CHARS or any(letter < " " for letter in term):
        raise UserError(f"A term is 1 to {MAX_TERM_CHARS} printable characters.")
    return term


def _undecided(db: Connection, filters: Filters) -> list[TermRow]:
    c = emerging_terms.c
    query = select(*c["term", "day", "days", "observed", "expected", "sources"]).where(
        ~c.known,
        c.term.not_in(select(accepted_terms.c.term)),
        c.term.not_in(select(dismissed_terms.c.term)),
        *filters.on(emerging_terms),
    )
    rows = db.execute(query.order_by(c.day.desc(), c.observed.desc(), c.term))
    return [TermRow(*r[:-1]) for r in rows if not filters.source or filters.source in r.sources]


def _strength(row: TermRow) -> float:
    return float((row.observed - row.expected) / (row.expected + 1) ** 0.5)


def _occurs(db: Connection, row: TermRow, filters: Filters) -> bool:
    """Whether the word was in a post of the category, product and topic that are asked for."""
    if not filters.labels:
        return True
    window = filters.but(start=shift(row.day, 1 - row.days), end=row.day)
    query = found(db, window, [Phrase((row.term.lstrip("#"),)), *tagged(PUBLIC)])
    return db.scalar(query.limit(1)) is not None
