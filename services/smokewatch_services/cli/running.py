"""The course of `smokewatch run` and `smokewatch serve`."""

import signal
import time
from dataclasses import dataclass, field

from typer import Exit, echo

from smokewatch.archives import Archive, ReadOptions, find_archives
from smokewatch.current_lexicon import CurrentLexicon
from smokewatch.errors import UserError
from smokewatch.learning.upkeep import Upkeep
from smokewatch.models.classifier import usable_cores
from smokewatch.store.database import KEY_FILE
from smokewatch.work import Context
from smokewatch_services.cli.progress import progress_bar
from smokewatch_services.cli.run_summary import RunSummary
from smokewatch_services.ingest.files import import_archive
from smokewatch_services.ingest.live import NAMES, build_live
from smokewatch_services.runner import workers
from smokewatch_services.runner.monitor import open_monitor

INTERRUPTED = 130


@dataclass(frozen=True)
class Plan:
    sources: list[str] = field(default_factory=list)
    reading: ReadOptions = field(default_factory=ReadOptions)
    name: str | None = None
    unfiltered: bool = False
    private: bool = False
    serve: bool = False
    as_json: bool = False


def carry_out(context: Context, plan: Plan) -> None:
    live = [source for source in dict.fromkeys(plan.sources) if source in NAMES]
    archives = find_archives([source for source in plan.sources if source not in NAMES])
    if own := context.store.file:  # `run .` would otherwise read the store and its key
        ours = {own.name, f"{own.name}-wal", f"{own.name}-shm", KEY_FILE}
        paths = {own.resolve().with_name(name) for name in ours}
        archives = [a for a in archives if not (a.path and a.path.resolve() in paths)]
    stays_up = plan.serve or bool(live)
    names = workers.PIPELINE + (workers.WHILE_UP if stays_up else ())
    summary, status = RunSummary(context, time.monotonic()), 0
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    if archives and context.store.exists and not context.settings.clustered:
        Upkeep(context).run()  # after an upgrade, corrections are replayed before any post is read
    # A source waits out an outage of Kafka. A request to the API is better refused.
    with open_monitor(context, names, probes=True, patient=bool(plan.sources)) as monitor:
        lexicon = CurrentLexicon(context)
        # Built before any file is read, so that a taken port or a missing token shows at once.
        extra = [workers.build("web", context)] if plan.serve else []
        if live:
            collector, intakes = build_live(context, live, lexicon, plan.unfiltered)
            summary.sources.update((intake.source.name, intake.summary) for intake in intakes)
            monitor.start([*extra, collector])
        try:
            status = INTERRUPTED
            readable = _import_all(context, plan, archives, lexicon, summary)
            if archives:
                monitor.settle()
            status = 0 if readable else 1
            if not live:
                summary.show(monitor.bus.failed, as_json=plan.as_json)
                if stays_up:
                    monitor.start(extra)
            if stays_up:
                monitor.wait()
        except KeyboardInterrupt:
            if status == INTERRUPTED:
                echo("Interrupted. Run the same command to go on from here.", err=True)
        if live or status == INTERRUPTED:
            monitor.background.stop()
            summary.show(monitor.bus.failed, as_json=plan.as_json)
    raise Exit(status)


def _import_all(
    context: Context,
    plan: Plan,
    archives: list[Archive],
    lexicon: CurrentLexicon,
    summary: RunSummary,
) -> bool:
    """One unreadable file does not hold up the others. Says whether all could be read."""
    readable = True
    context.importing.set()
    with progress_bar(hidden=not archives) as bar:
        for number, archive in enumerate(archives):
            task = bar.add_task(archive.name, total=archive.size)
            try:
                for so_far in import_archive(
                    context,
                    archive,
                    plan.reading,
                    lexicon,
                    name=plan.name,
                    unfiltered=plan.unfiltered,
                    private=plan.private,
                    workers=context.settings.threads or usable_cores(),
                ):
                    summary.sources[number] = so_far
                    note = f"{archive.name}: {so_far.read:,} read, {so_far.matched:,} matched"
                    bar.update(task, completed=archive.position, description=note)
                    if context.stopping.is_set():  # a live source or the dashboard has failed
                        return False
                if so_far.rejected and not (so_far.read or so_far.deletions):
                    first = so_far.first_rejects[0]
                    raise UserError(f"{archive.name}: no record could be read; {first}")
            except UserError as error:
                echo(f"Error: {error}", err=True)
                readable = False
            bar.remove_task(task)
    context.importing.clear()
    return readable
