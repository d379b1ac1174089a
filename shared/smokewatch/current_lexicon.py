"""The lexicon in force: the one in the settings, and the terms that analysts have accepted."""

from contextlib import suppress

from sqlalchemy import select

from smokewatch.errors import Unavailable
from smokewatch.lexicon import load_lexicon
from smokewatch.store.schema import accepted_terms
from smokewatch.work import Context, Job

POLL_SECONDS = 2


class CurrentLexicon:
    """Keeps the last lexicon that it saw while the store is down."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._accepted: list[str] = []
        with suppress(Unavailable):
            self._accepted = self._read_accepted()
        self.lexicon = load_lexicon(context.settings.lexicon, self._accepted)
        self.job = Job("lexicon", POLL_SECONDS, self.refresh, leased=False)

    def refresh(self) -> None:
        if (accepted := self._read_accepted()) != self._accepted:
            self.lexicon = load_lexicon(self._context.settings.lexicon, accepted)
            self._accepted = accepted

    def _read_accepted(self) -> list[str]:
        if not self._context.store.exists:
            return []
        with self._context.store.read() as db:
            return list(db.scalars(select(accepted_terms.c.term).order_by(accepted_terms.c.term)))
