"""Hands one source's batches to the pipeline, and saves how far it has got."""

import threading
from dataclasses import replace
from functools import partial

from smokewatch import metrics
from smokewatch.admission import Source, admit
from smokewatch.current_lexicon import CurrentLexicon
from smokewatch.events import Topic, addressed
from smokewatch.records import Batch, Reject
from smokewatch.store import sources
from smokewatch.store.sources import Checkpoint
from smokewatch.work import Context
from smokewatch_services.ingest.known import without_known
from smokewatch_services.ingest.summary import SHOWN_REJECTS, SourceSummary


class Intake:
    """`accept` and `save` are apart so that a live source keeps flowing while SQL is down.

    Given a lexicon, it also asks the store which posts are known, to leave them out and to count
    them for the summary. A worker of a cluster gives none, and `accept` then needs no SQL.
    """

    def __init__(self, context: Context, source: Source, screen: CurrentLexicon | None) -> None:
        self.source = source
        self.summary = SourceSummary(name=source.name)
        self.last_save: str | None = None  # set for an archive, which one run at a time may read
        self._context = context
        self._screen = screen
        self._unsaved: Checkpoint | None = None
        self._saving: Checkpoint | None = None
        self._lock = threading.Lock()
        self._save_lock = threading.Lock()

    def accept(self, batch: Batch) -> None:
        """Returns once the batch's posts are safe."""
        context, label = self._context, self.source.name if self.source.live else "archive"
        events = admit(batch.records, self.source, context)
        if self._screen:
            leave_out = partial(without_known, events, self._screen.lexicon, context, self.summary)
            events = context.outlast("ingest", leave_out)
        context.send(addressed(Topic.RAW, events))

        rejects = [record for record in batch.records if isinstance(record, Reject)]
        metrics.POSTS.labels("ingest", label).inc(batch.seen.total())
        metrics.DEAD_LETTERS.labels("ingest").inc(len(rejects))
        for reason, posts in batch.skipped.items():
            metrics.SKIPPED.labels(label, reason).inc(posts)
        with self._lock:
            summary = self.summary
            summary.count(batch)
            summary.rejected += len(rejects)
            room = SHOWN_REJECTS - len(summary.first_rejects)
            summary.first_rejects += [f"line {r.line}: {r.reason}" for r in rejects[:room]]
            unsaved = self._unsaved = self._unsaved or Checkpoint()
            unsaved.seen += batch.seen
            unsaved.rejects += rejects
            unsaved.cursor = batch.cursor or unsaved.cursor
            if not self.source.live:
                unsaved.progress = summary.model_dump(mode="json")

    def save(self) -> None:
        """Store the cursor and totals of all that was accepted. May raise Unavailable."""
        with self._save_lock:
            self._write()  # a save that an outage left in doubt goes again, under the same token
            with self._lock:
                self._saving, self._unsaved = self._unsaved, None
            self._write()

    def _write(self) -> None:
        if self._saving is not None:
            with self._context.store.write() as db:
                if self.source.live:
                    sources.register_live(db, self.source.name, prefiltered=self.source.prefiltered)
                sources.save(db, self.source.name, replace(self._saving, follows=self.last_save))
            self.last_save = self.last_save and self._saving.token
            self._saving = None
