"""Hands one source's batches to the pipeline, and saves how far it has got."""

import threading
from collections.abc import Sequence
from dataclasses import replace

from smokewatch import metrics
from smokewatch.admission import Source, admit
from smokewatch.current_lexicon import CurrentLexicon
from smokewatch.events import Deletion, Post, Topic, addressed
from smokewatch.records import Batch, Reject
from smokewatch.store import deletions, sources
from smokewatch.store.posts import amend, held
from smokewatch.store.sources import Checkpoint
from smokewatch.work import Context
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
        if screen := self._screen:
            events = context.outlast("ingest", lambda: self._leave_out_known(events, screen))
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

    def _leave_out_known(
        self, events: Sequence[Post | Deletion], screen: CurrentLexicon
    ) -> list[Post | Deletion]:
        posts = [event for event in events if isinstance(event, Post)]
        with_terms = screen.lexicon.match_many([post.text for post in posts])
        matched = posts if self.source.unfiltered else [posts[i] for i in sorted(with_terms)]
        passing = set(map(id, matched))
        # A tenth of a Reddit dump is edited or deleted. Tombstones for all would outgrow the store.
        idle = [
            e for e in events if e.partition_key().startswith("reddit:") and id(e) not in passing
        ]
        if not (matched or idle):
            self.summary.deletions += len(events) - len(posts)
            return list(events)
        with self._context.store.read() as db:
            barred = deletions.barred(db, matched)
            stored = held(db, (event.partition_key() for event in [*matched, *idle]))
        self._refresh([post for post in matched if post.key in stored])

        summary, newest = self.summary, {key: row.revision for key, row in stored.items()}
        left_out = set()
        for post in matched:
            if post.platform not in self._context.settings.privacy.keep_authors:
                summary.authors_dropped.add(post.platform)
            summary.authors_kept |= post.author is not None
            if (post.key, post.revision) in barred:
                summary.barred += 1
            elif post.revision <= newest.get(post.key, -1):
                summary.duplicates += 1
            else:
                newest[post.key] = post.revision
                continue
            left_out.add(id(post))
        left_out.update(id(event) for event in idle if event.partition_key() not in newest)
        kept = [event for event in events if id(event) not in left_out]
        summary.matched += len(matched)
        summary.with_terms += len(with_terms)
        summary.deletions += sum(isinstance(event, Deletion) for event in kept)
        return kept

    def _refresh(self, known: list[Post]) -> None:
        """A second reading changes no verdict, but can make a post private or confirm its key."""
        private = [post.key for post in known if post.private]
        confirmed = [post.key for post in known] if self.summary.reread_from else []
        if private or confirmed:
            with self._context.store.write() as db:
                amend(db, private, private=True)
                amend(db, confirmed, received_at=self._context.now())
