"""The lexicon in force: the one in the settings, and the terms that analysts have accepted."""

from contextlib import suppress
from functools import lru_cache

from sqlalchemy import select

from smokewatch.errors import Unavailable
from smokewatch.lexicon import load_lexicon
from smokewatch.store.schema import accepted_terms
from smokewatch.work import Context, Job

POLL_SECONDS = 2

# The workers of one process share a lexicon, which takes a third of a second to build.
_load = lru_cache(maxsize=1)(load_lexicon)


class CurrentLexicon:
    """Keeps the last lexicon that it saw while the store is down."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._accepted: tuple[str, ...] = ()
        with suppress(Unavailable):
            self._accepted = self._read_accepted()
        self.lexicon = _load(context.settings.lexicon, self._accepted)
        self.job = Job("lexicon", POLL_SECONDS, self.refresh, leased=False)

    def refresh(self) -> None:
        if (accepted := self._read_accepted()) != self._accepted:
            self.lexicon = _load(self._context.settings.lexicon, accepted)
            self._accepted = accepted

    def _read_accepted(self) -> tuple[str, ...]:
        if not self._context.store.exists:
            return ()
        with self._context.store.read() as db:
            return tuple(db.scalars(select(accepted_terms.c.term).order_by(accepted_terms.c.term)))
