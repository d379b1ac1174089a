"""Reads an archive through the pipeline, from where an interrupted run stopped."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import get_args

from smokewatch.admission import Source
from smokewatch.archives import Archive, ReadOptions
from smokewatch.current_lexicon import CurrentLexicon
from smokewatch.events import digest
from smokewatch.records import Platform
from smokewatch.store import sources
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
    location = digest(str(archive.path.resolve())) if archive.path else None
    # A cursor holds only for the same bytes, read in the same way.
    modified = archive.path.stat().st_mtime_ns if archive.path else None
    manner = digest(repr((archive.fingerprint, modified, options, lexicon.version, unfiltered)))

    def look_up() -> tuple[str, str | None, SourceSummary | None]:
        with store.read() as db:
            found = sources.name_archive(
                db, name or archive.name, location, archive.fingerprint, RESERVED
            )
            row = sources.get(db, found)
        saved_manner, _, cursor = (row.cursor or "" if row else "").partition(":")
        if row and archive.path and saved_manner == manner:
            return found, cursor, SourceSummary.model_validate(row.progress | {"resumed": True})
        return found, None, None

    source, cursor, earlier = look_up()
    batches = archive.batches(options, None if unfiltered else lexicon, cursor, workers)
    # A file that cannot be read at all fails here, before it leaves any trace.
    with suppress(StopIteration):
        batches = chain([next(batches)], batches)

    intake = Intake(context, Source(source, False, unfiltered, private), current)
    if earlier:
        intake.summary = earlier
    else:
        with store.write() as db:
            sources.begin_pass(db, source, location, archive.fingerprint)
    yield intake.summary

    for batch in batches:
        batch.cursor = batch.cursor and f"{manner}:{batch.cursor}"
        intake.accept(batch)
        context.outlast("ingest", intake.save)
        yield intake.summary

    def finish() -> None:
        summary = intake.summary
        by_keyword = summary.with_terms * 2 > summary.read - summary.skipped.total()
        with store.write() as db:
            sources.end_pass(db, source, prefiltered=by_keyword)

    context.outlast("ingest", finish)
