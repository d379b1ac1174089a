"""The signals worker: rolls the posts up, finds spikes and terms, and watches the live sources."""

import threading
from functools import partial

from smokewatch.analytics import text_index
from smokewatch.analytics.rollup import roll_up
from smokewatch.analytics.upkeep import Findings
from smokewatch.store import coverage
from smokewatch.work import Context, Job, Worker


def build(context: Context) -> Worker:
    store, findings = context.store, Findings(context)

    rolling = threading.Lock()  # two threads at once would only repeat each other's work

    def roll() -> None:
        with rolling:
            roll_up(store, context.stopping)

    def detect() -> None:
        # Half an archive has false gaps and false spikes, and so have roll-ups that lag.
        if not context.importing.is_set():
            roll()
            findings.keep_up()

    jobs = [
        Job("rollup", 2, roll),
        Job("signals", 10, detect, after_files=True),
        Job("scrub", 600, partial(text_index.scrub, store), after_files=True),
        Job(coverage.JOB, 10, partial(coverage.watch_sources, context)),
    ]
    return Worker(jobs=jobs, checks=[store.ping])
