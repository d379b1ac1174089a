"""Runs workers' jobs and services, each in a thread of its own."""

import logging
import secrets
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from functools import partial

from smokewatch import metrics, pulse
from smokewatch.errors import Unavailable, UserError, where
from smokewatch.store import leases
from smokewatch.work import LONGEST_WAIT, Context, Job, Worker

log = logging.getLogger(__name__)

LEASE = timedelta(seconds=10)
DRAIN_SECONDS = 20


class Background:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._holder = secrets.token_hex(8)
        self._leased_until: dict[str, datetime] = {}
        self._threads: list[threading.Thread] = []
        self._failure: BaseException | None = None

    def start(self, workers: Iterable[Worker]) -> None:
        for worker in workers:
            for task in [*(partial(self._repeat, job) for job in worker.jobs), *worker.services]:
                thread = threading.Thread(target=self._guard, args=(task,), daemon=True)
                self._threads.append(thread)
                thread.start()

    def stop(self) -> None:
        """Let the threads finish, and raise what made one of them fail."""
        self._context.stopping.set()
        for thread in self._threads:
            thread.join(DRAIN_SECONDS)
        if self._leased_until:
            with suppress(Unavailable), self._context.store.write() as db:
                leases.release(db, self._holder)
        if self._failure:
            raise self._failure

    def _guard(self, task: Callable[[], None]) -> None:
        try:
            task()
        except BaseException as error:
            # A process that had lost one of its threads would go on looking healthy.
            if not (isinstance(error, Unavailable) and self._context.stopping.is_set()):
                self._failure = self._failure or error
            self._context.stopping.set()

    def _repeat(self, job: Job) -> None:
        wait = 0.0
        while not self._context.stopping.wait(wait):
            wait = LONGEST_WAIT
            try:
                if job.leased and not self._hold_lease(job):
                    wait = 1
                    continue
                with pulse.watching(job.name, patience=15), self._renewing(job):
                    job.run()
                wait = job.every
            except UserError:
                raise
            except Unavailable as outage:
                metrics.OUTAGE_RETRIES.labels(job.name).inc()
                log.warning("%s is waiting. %s", job.name, outage)
            except Exception as error:
                metrics.JOB_FAILURES.labels(job.name).inc()
                log.error("%s failed and will be tried again: %s", job.name, where(error))

    @contextmanager
    def _renewing(self, job: Job) -> Iterator[None]:
        """A run that outlived its lease could publish old events after a successor's new ones."""
        done = threading.Event()

        def renew() -> None:
            while not done.wait(LEASE.total_seconds() / 4):
                with suppress(Unavailable):
                    self._hold_lease(job)

        if job.leased:
            threading.Thread(target=renew, daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def _hold_lease(self, job: Job) -> bool:
        now, store = self._context.now(), self._context.store
        if self._leased_until.get(job.name, now) - now > LEASE / 2:
            return True
        with store.read() as db:
            if not leases.is_free(db, job.name, self._holder, now):
                return False
        with store.write() as db:
            if not leases.take(db, job.name, self._holder, now, now + LEASE):
                return False
        self._leased_until[job.name] = now + LEASE
        return True
