"""The whole monitor in one process."""

from collections.abc import Iterable

from smokewatch.store import outbox
from smokewatch.work import Context, Worker
from smokewatch_services.runner.background import Background
from smokewatch_services.runner.direct import DirectBus
from smokewatch_services.runner.workers import PIPELINE, build


class Monitor:
    """Connects `context.send` to the pipeline. Use it as a context manager."""

    def __init__(self, context: Context, names: Iterable[str] = PIPELINE) -> None:
        self._context = context
        self._background = Background(context)
        self._workers: dict[str, Worker] = {}
        self.bus = DirectBus(context, self._workers)
        context.send = self.bus.send
        context.store.check()
        self._workers.update((name, build(name, context)) for name in names)

    def start(self, *extra: Worker) -> None:
        """Start the timers and services, for a monitor that stays up."""
        self._background.start([*self._workers.values(), *extra])

    def catch_up(self) -> None:
        """Work out what follows from the posts that changed: histories and totals."""
        for worker in self._workers.values():
            for job in worker.jobs:
                if job.after_files:
                    self._context.outlast(job.name, job.run)

    def settle(self) -> None:
        """Catch up, and announce the alerts that this raised or withdrew."""
        self.catch_up()
        outbox.relay(self._context.store, self._context.send)

    def wait(self) -> None:
        """Stay up until told to stop."""
        # Windows delivers Ctrl-C only between waits.
        while not self._context.stopping.wait(0.5):
            pass

    def __enter__(self) -> "Monitor":
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._background.stop()
        finally:
            self._context.store.close()
