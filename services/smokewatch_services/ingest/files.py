"""Reads an archive through the pipeline, from where an interrupted run stopped."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import chain
from typing import get_args

from sqlalchemy import Connection, select

from smokewatch.admission import Source
from smokewatch.archives import Archive, ReadOptions
from smokewatch.current_lexicon import CurrentLexicon
from smokewatch.events import digest
from smokewatch.records import Platform
from smokewatch.store import deletions, sources
from smokewatch.store.schema import posts
from smokewatch.work import Context
from smokewatch_services.ingest.intake import Intake
from smokewatch_services.ingest.summary import SourceSummary

# The names of live sources and the input topic, which no archive may take.
RESERVED = frozenset({*get_args(Platform), "input", "api"})


def import_archive(
    context: Context,
    archive: Archive,
    options: ReadOptions,
    current: CurrentLexicon,
    *,
    name: str | None,
    unfiltered: bool,
    private: bool,
    workers: int,
) -> Iterator[SourceSummary]:
    """Yields the summary so far after each batch. The archive is done when it is exhausted."""
    store, lexicon = context.store, current.lexicon
    # Under another name, a file that was overwritten is another source.
    location = digest(str(archive.path.resolve()), name or "") if archive.path else None
    reading = f"{archive.fingerprint}:{digest(repr(options))}"
    # A cursor holds only for the same bytes, read in the same way.
    modified = archive.path.stat().st_mtime_ns if archive.path else None
    manner = digest(repr((reading, modified, lexicon.version, unfiltered, private)))

    def source_in(db: Connection) -> str:
        wanted = name or archive.name
        return sources.name_archive(db, wanted, location, archive.fingerprint, RESERVED)

    with store.read() as db:
        row = sources.get(db, source_in(db))
    saved_manner, _, cursor = ((row and row.cursor) or "").partition(":")
    resumes = archive.path is not None and saved_manner == manner
    batches = archive.batches(
        options, None if unfiltered else lexicon, cursor if resumes else None, workers
    )
    # A file that cannot be read at all fails here, before it leaves any trace.
    with suppress(StopIteration):
        batches = chain([next(batches)], batches)

    if row and resumes:
        summary, token = SourceSummary(**row.progress | {"resumed": True}), row.checkpoint
    else:
        with store.write() as db:
            summary = SourceSummary(name=source_in(db))
            token = sources.begin_pass(db, summary.name, location, archive.fingerprint)
        before = (row and row.reading) or ""
        if before != reading and before.startswith(archive.fingerprint):
            summary.reread_from = context.now()
    intake = Intake(context, Source(summary.name, False, unfiltered, private), current)
    intake.summary, intake.last_save = summary, token
    yield summary

    for batch in batches:
        batch.cursor = batch.cursor and f"{manner}:{batch.cursor}"
        intake.accept(batch)
        context.outlast("ingest", intake.save)
        yield summary

    def finish() -> None:
        while summary.reread_from and _drop_misread(context, summary.name, summary.reread_from):
            pass
        by_keyword = summary.with_terms * 2 > summary.read - summary.skipped.total()
        with store.write() as db:
            sources.end_pass(db, summary.name, reading, prefiltered=by_keyword)

    context.outlast("ingest", finish)


def _drop_misread(context: Context, source: str, since: datetime) -> int:
    """Other flags give a plain row another key. Drop the rows that the new reading did not meet."""
    unmet = (
        (posts.c.source == source) & posts.c.key.startswith("row:") & (posts.c.received_at < since)
    )
    # Keep those that only an earlier filter passed. A cluster may not have stored the new rows yet.
    if not context.settings.clustered:
        again = posts.alias()
        met = select(again.c.fingerprint).where(
            again.c.source == source, again.c.received_at >= since
        )
        unmet &= posts.c.fingerprint.in_(met)
    with context.store.write() as db:
        return deletions.drop_some(db, unmet, context.now())
