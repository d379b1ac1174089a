"""Takes what a live source yields to its intake, once, and knows what has been collected."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from pydantic import BaseModel

from smokewatch.events import digest
from smokewatch.platforms import Parsed, Skip, tally
from smokewatch.records import Batch, RawPost
from smokewatch.store.coverage import Span, merged
from smokewatch.work import Context
from smokewatch_services.ingest.intake import Intake

MAX_MARKS = 50_000


class Piece(NamedTuple):
    """One event, line, webhook or page."""

    parsed: Sequence[Parsed]
    at: datetime
    covers: Span | None = None  # set only if it shows that collection is going on
    counted: bool = True  # false for posts that were, or will be, counted on another reading


class Stretch:
    """Joins signs of life into spans. Nothing is claimed across a longer silence than `slack`."""

    def __init__(self, slack: float, end: datetime | None = None) -> None:
        self._slack = timedelta(seconds=slack)
        self.end = end

    def to(self, at: datetime) -> Span:
        start = self.end if self.end and timedelta() <= at - self.end <= self._slack else at
        self.end = at
        return Span(start, at)


class Cursor(BaseModel):
    """Saved with the totals, so that a repeat is known for one after a restart as well."""

    position: datetime | None
    covered: list[Span]  # in case a crash keeps the latest spans from their own table
    marks: str  # short hashes of the latest posts
    marked_at: datetime | None


class Feed:
    def __init__(
        self, context: Context, intake: Intake, languages: Sequence[str], memory: timedelta
    ) -> None:
        """`memory` is how far behind the position a post can still be told to be a repeat."""
        self.intake = intake
        self.position: datetime | None = None  # all that came before it is safe
        self.resumed = threading.Event()
        self._context, self._languages, self._memory = context, languages, memory
        self._marks: OrderedDict[str, datetime] = OrderedDict()
        self._covered: list[Span] = []
        self._taking = threading.Lock()
        self._covering = threading.Lock()

    def resume(self, saved: str | None) -> None:
        with self._taking:
            if saved:
                cursor = Cursor.model_validate_json(saved)
                self.position, self._covered = cursor.position, cursor.covered
                if cursor.marked_at:
                    earlier = dict.fromkeys(cursor.marks.split(), cursor.marked_at)
                    self._marks = OrderedDict(earlier | self._marks)
            self.resumed.set()

    def take(self, pieces: Sequence[Piece]) -> None:
        """Returns once the posts are safe. Any thread may call it."""
        with self._taking:
            batch, known = Batch(), len(self._marks)
            covered = [piece.covers for piece in pieces if piece.covers]
            ends = [self.position, *(span.end for span in covered)]
            position = max(filter(None, ends), default=None)
            try:
                for piece in pieces:
                    self._add(batch, piece)
                if self.resumed.is_set():
                    batch.cursor = self._cursor(position, merged([*self._covered, *covered]))
                self._context.outlast("ingest", lambda: self.intake.accept(batch))
            except BaseException:
                while len(self._marks) > known:  # a second delivery is then no repeat
                    self._marks.popitem()
                raise
            self.position = position
            self._forget_old_marks()
            with self._covering:
                self._covered = merged([*self._covered, *covered])

    def covered(self) -> list[Span]:
        """The spans whose posts are safe, apart from those that have been `saved`."""
        return self._covered

    def saved(self, spans: Sequence[Span]) -> None:
        with self._covering:
            self._covered = [span for span in self._covered if span not in spans]

    def _add(self, batch: Batch, piece: Piece) -> None:
        if not piece.counted:
            uncounted = Batch(records=batch.records)
            tally(uncounted, piece.parsed, self._languages)
            return
        for item in piece.parsed:
            post = item.post if isinstance(item, Skip) else item
            stands_in = False
            if isinstance(post, RawPost):
                if not self._mark(post.key, post.revision, piece.at):
                    continue
                # An edit is counted only in place of an original that it has overtaken.
                if post.revision and self._would_remember(post, piece.at):
                    stands_in = self._mark(post.key, 0, piece.at)
            tally(batch, [item], self._languages, live=not stands_in)

    def _would_remember(self, post: RawPost, at: datetime) -> bool:
        return bool(post.created_at and post.created_at > (self.position or at) - self._memory)

    def _mark(self, key: str, revision: int, at: datetime) -> bool:
        """Says whether this revision is new."""
        mark = digest(key, str(revision))[:12]
        new = mark not in self._marks
        self._marks.setdefault(mark, at)
        return new

    def _cursor(self, position: datetime | None, covered: list[Span]) -> str:
        marked_at = max(self._marks.values(), default=None)
        cursor = Cursor(
            position=position, covered=covered, marks=" ".join(self._marks), marked_at=marked_at
        )
        return cursor.model_dump_json()

    def _forget_old_marks(self) -> None:
        marks, limit = self._marks, self.position and self.position - self._memory
        while marks and (len(marks) > MAX_MARKS or (limit and next(iter(marks.values())) < limit)):
            marks.popitem(last=False)
