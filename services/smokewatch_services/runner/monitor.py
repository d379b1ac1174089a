"""The monitor that a command runs: every worker in this process, or a link to a cluster's."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager

from smokewatch.store import outbox
from smokewatch.work import Context, Worker
from smokewatch_services.runner import health
from smokewatch_services.runner.background import Background
from smokewatch_services.runner.direct import DirectBus
from smokewatch_services.runner.workers import build


class Monitor:
    def __init__(self, context: Context, workers: dict[str, Worker]) -> None:
        self._context = context
        self._workers = workers
        self.background = Background(context)
        self.bus = DirectBus(context, workers)

    def start(self, extra: Iterable[Worker]) -> None:
        """Start the timers and services, for a monitor that stays up."""
        self.background.start([*self._workers.values(), *extra])

    def catch_up(self) -> None:
        """Work out what follows from the posts that changed: histories, totals and so on."""
        for worker in self._workers.values():
            for job in worker.jobs:
                if job.after_files:
                    self._context.outlast(job.name, job.run)

    def settle(self) -> None:
        """Catch up, and announce the alerts that this raised or withdrew."""
        self.catch_up()
        if not self._context.settings.clustered:
            outbox.relay(self._context.store, self._context.send)

    def wait(self) -> None:
        # Windows delivers Ctrl-C only between waits.
        while not self._context.stopping.wait(0.5):
            pass


@contextmanager
def open_monitor(
    context: Context, names: Iterable[str], *, probes: bool = False, patient: bool = True
) -> Iterator[Monitor]:
    """Connects `context.send`. With cluster settings, its workers stand in for `names`."""
    with closing(context.store), ExitStack() as stack:
        context.store.check()
        workers: dict[str, Worker] = {}
        monitor = Monitor(context, workers)
        if context.settings.clustered:
            from smokewatch_services.runner.cluster import connected

            stack.enter_context(connected(context, patient=patient))
        else:
            context.send = monitor.bus.send
            workers.update((name, build(name, context)) for name in names)
        if probes:
            stack.enter_context(health.served(context, [context.store.ping]))
        stack.callback(monitor.background.stop)
        yield monitor
