"""X's filtered stream, within a daily budget."""

import logging
import time
from datetime import date, timedelta
from typing import Any

from sqlalchemy import Connection

from smokewatch.admission import Source
from smokewatch.current_lexicon import CurrentLexicon
from smokewatch.errors import UserError
from smokewatch.platforms import decode_json, x
from smokewatch.records import Reject
from smokewatch.store import coverage
from smokewatch.work import Context, Job
from smokewatch_services.ingest.live.connector import Connector, Emit
from smokewatch_services.ingest.live.faults import Fault
from smokewatch_services.ingest.live.feed import Piece, Stretch
from smokewatch_services.ingest.live.x_client import Rules, Stream
from smokewatch_services.ingest.live.x_rules import build_rules

log = logging.getLogger(__name__)

PAUSE_SECONDS = 10.0  # between looks at the date while the budget is spent
RULES_SECONDS = 2.0
RULES_RETRY_SECONDS = 60.0  # X allows 100 changes in 15 minutes


class Budget:
    """The posts that X has delivered today. It bills for each once a UTC day."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._limit = context.settings.sources.x.daily_budget
        self._spent = (date.min, 0)
        self._ids: set[str] = set()

    def __str__(self) -> str:
        return "{} {}".format(*self._spent)

    def restore(self, saved: str) -> None:
        day, posts = saved.split()
        self._spent = (date.fromisoformat(day), int(posts))

    def spend(self, ids: set[str]) -> None:
        """Raises a Fault once nothing is left."""
        today, (day, posts) = self._context.now().date(), self._spent
        if day < today:
            day, posts, self._ids = today, 0, set()
        posts += len(ids - self._ids)
        self._ids |= ids
        self._spent = (day, posts)
        if posts >= self._limit:
            raise Fault(
                "paused",
                f"Today's budget of {self._limit:,} posts (sources.x.daily_budget) is spent. "
                "Collection resumes at 00:00 UTC.",
                PAUSE_SECONDS,
            )


class X(Connector):
    memory = timedelta(minutes=10)

    def __init__(self, context: Context, source: Source, screen: CurrentLexicon | None) -> None:
        super().__init__(context, source, screen)
        self._current = screen or CurrentLexicon(context)
        self._rules, self._budget = Rules(context), Budget(context)
        self._applied: str | None = None  # the version of the lexicon that X has rules for
        self._retry_at = 0.0
        follow = Job("x_rules", RULES_SECONDS, self._follow_lexicon, leased=False)
        self.jobs = [follow] if screen else [follow, self._current.job]

    def verify(self) -> None:
        self._wanted()
        self._rules.stored()

    def load(self, db: Connection) -> None:
        if saved := coverage.recall(db, self.name, "budget"):
            self._budget.restore(saved)

    def save(self, db: Connection) -> None:
        coverage.note(db, self.name, "budget", str(self._budget))

    def connect(self, emit: Emit) -> None:
        self._budget.spend(set())
        if self._applied is None:
            self._apply_rules()
        stretch = Stretch(2 * self.context.settings.sources.x.silence_seconds)

        def opened() -> None:
            stretch.to(self.context.now())

        def on_line(line: bytes) -> None:
            now, payload = self.context.now(), decode_json(line) if line.strip() else {}
            parsed = [payload] if isinstance(payload, Reject) else x.parse(payload)
            ids = _billed(payload)
            # A line of errors alone comes just before X hangs up.
            emit(Piece(parsed, now, stretch.to(now) if ids or payload == {} else None))
            self._budget.spend(ids)

        Stream(self.context, opened, on_line).read()

    def _wanted(self) -> tuple[str, list[str]]:
        lexicon, settings = self._current.lexicon, self.context.settings.sources
        return lexicon.version, build_rules(lexicon.keywords(), settings.languages, settings.x)

    def _apply_rules(self) -> None:
        try:
            version, rules = self._wanted()
        except UserError as error:
            raise Fault("refused", str(error)) from None
        self._rules.replace(rules)
        self._applied = version

    def _follow_lexicon(self) -> None:
        """X changes the rules of an open stream, so a new term needs no reconnect."""
        stale = self._applied not in (None, self._current.lexicon.version)
        if stale and time.monotonic() >= self._retry_at:
            try:
                self._apply_rules()
            except Fault as fault:
                self._retry_at = time.monotonic() + max(RULES_RETRY_SECONDS, fault.wait)
                log.error("x: the rules still follow the earlier lexicon. %s", fault.reason)


def _billed(payload: Any) -> set[str]:
    """The ids of the posts in a line, with those that it quotes, answers or repeats."""
    if not (isinstance(payload, dict) and payload.get("data")):
        return set()
    includes = payload.get("includes") or {}
    posts = [payload["data"], *(includes.get("tweets") or includes.get("posts") or ())]
    return {str(post.get("id")) for post in posts if isinstance(post, dict)}


def build(context: Context, screen: CurrentLexicon | None, unfiltered: bool) -> Connector:
    return X(context, Source("x", live=True, unfiltered=unfiltered, prefiltered=True), screen)
