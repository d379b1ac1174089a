"""The course of `smokewatch run`."""

import signal
import time
from dataclasses import dataclass

from typer import Exit, echo

from smokewatch.archives import Archive, ReadOptions, find_archives
from smokewatch.current_lexicon import CurrentLexicon
from smokewatch.errors import UserError
from smokewatch.models.classifier import usable_cores
from smokewatch.work import Context
from smokewatch_services.cli.progress import progress_bar
from smokewatch_services.cli.run_summary import RunSummary
from smokewatch_services.ingest.files import import_archive
from smokewatch_services.runner.embedded import Monitor

INTERRUPTED = 130


@dataclass(frozen=True)
class Plan:
    sources: list[str]
    reading: ReadOptions
    name: str | None
    unfiltered: bool
    private: bool
    serve: bool
    as_json: bool


def carry_out(context: Context, plan: Plan) -> None:
    archives = find_archives(plan.sources)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    summary, status = RunSummary(context, time.monotonic()), 0
    with Monitor(context) as monitor:
        current = CurrentLexicon(context)
        try:
            if not _import_all(context, plan, archives, current, summary):
                status = 1
            monitor.settle()
        except KeyboardInterrupt:
            echo("Interrupted. Run the same command to go on from here.", err=True)
            status = INTERRUPTED
        if summary.sources:
            summary.failed = monitor.bus.failed
            summary.show(as_json=plan.as_json)
    raise Exit(status)


def _import_all(
    context: Context,
    plan: Plan,
    archives: list[Archive],
    current: CurrentLexicon,
    summary: RunSummary,
) -> bool:
    """One unreadable file does not hold up the others. Says whether all could be read."""
    readable = True
    context.importing.set()
    with progress_bar() as bar:
        for number, archive in enumerate(archives):
            task = bar.add_task(archive.name, total=archive.size)
            try:
                for so_far in import_archive(
                    context,
                    archive,
                    plan.reading,
                    current,
                    name=plan.name,
                    unfiltered=plan.unfiltered,
                    private=plan.private,
                    workers=context.settings.threads or usable_cores(),
                ):
                    summary.sources[number] = so_far
                    note = f"{archive.name}: {so_far.read:,} read, {so_far.matched:,} matched"
                    bar.update(task, completed=archive.position, description=note)
                if so_far.rejected and not (so_far.read or so_far.deletions):
                    raise UserError(f"No record could be read. First, {so_far.first_rejects[0]}")
            except UserError as error:
                named = archive.name in str(error)
                echo(f"Error: {error}" if named else f"Error: {archive.name}: {error}", err=True)
                readable = False
            bar.remove_task(task)
    context.importing.clear()
    return readable
