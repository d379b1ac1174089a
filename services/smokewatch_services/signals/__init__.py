"""The signals worker: rolls the posts up, finds spikes and terms, and watches the live sources."""

from functools import partial

from smokewatch.analytics import text_index
from smokewatch.analytics.rollup import roll_up
from smokewatch.analytics.upkeep import Findings
from smokewatch.store.coverage import watch_sources
from smokewatch.work import Context, Job, Worker


def build(context: Context) -> Worker:
    store, findings = context.store, Findings(context)

    def detect() -> None:
        # Half an archive has false gaps and false spikes, and so have roll-ups that lag.
        if not context.importing.is_set():
            roll_up(store, context.stopping)
            findings.update()

    jobs = [
        Job("rollup", 2, partial(roll_up, store, context.stopping)),
        Job("signals", 10, detect, after_files=True),
        Job("scrub", 600, partial(text_index.scrub, store), after_files=True),
        Job("sources", 10, partial(watch_sources, context)),
    ]
    return Worker(jobs=jobs, checks=[store.ping])
