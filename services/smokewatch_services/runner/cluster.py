"""One worker in a process of its own, between Kafka's topics."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from smokewatch import metrics
from smokewatch.bus import wire
from smokewatch.bus.publisher import Publisher
from smokewatch.bus.throttle import STEP, Throttle
from smokewatch.errors import Unavailable, UserError
from smokewatch.events import Event, Message, Post, Topic
from smokewatch.store.sql import chunks
from smokewatch.work import Context, Worker
from smokewatch_services.runner import health, workers
from smokewatch_services.runner.background import Background
from smokewatch_services.runner.cluster_loop import Handler, Loop, Watch
from smokewatch_services.runner.stages import call_stage, count_alerts

log = logging.getLogger(__name__)


@contextmanager
def connected(context: Context, *, patient: bool = True) -> Iterator[Publisher]:
    """Make `context.send` publish to Kafka. Unless `patient`, an outage is raised to the caller."""

    def send(messages: Sequence[Message]) -> None:
        if any(isinstance(event, Post) and not event.live for _, event in messages):
            for some in chunks(messages, STEP):
                throttle.wait_for_room()
                publisher.send(some)
        else:
            publisher.send(messages, None if patient else _give_up)
        count_alerts(messages)

    with closing(Publisher(context)) as publisher, closing(Throttle(context)) as throttle:
        context.send = send
        yield publisher


def _give_up() -> None:
    raise Unavailable("Kafka is unavailable.")


def run_worker(context: Context, name: str, sources: Sequence[str] = ()) -> None:
    """Work until KeyboardInterrupt or `context.stopping`, then finish the batch and commit."""
    if not context.settings.clustered:
        raise UserError(
            "A worker needs kafka.servers, database_url and secret_key. "
            "`smokewatch run` does all the work in one process, with no server."
        )
    for label in sources or [name]:
        metrics.WORKER.labels(label).set(1)
    checks: list[health.Check] = [_starting]
    background = Background(context)
    with (
        closing(context.store),
        health.served(context, checks, health.WORKER_PORTS),
        # Requests that waited for Kafka would use up the threads that serve the review queue.
        connected(context, patient=name != "web") as publisher,
    ):
        try:
            # A wrong key stops start-up, but an outage must not keep a crisis waiting.
            with suppress(Unavailable):
                context.store.check()
            parts = context.outlast(name, lambda: _assemble(context, publisher, name, sources))
            background.start(parts)
            checks[:] = [check for part in parts for check in part.checks]
            log.info("The %s worker has started.", name)
            while not context.stopping.wait(0.5):
                pass
        except KeyboardInterrupt:
            log.info("The %s worker is finishing its batch.", name)
        finally:
            background.stop()


def _starting() -> None:
    raise Unavailable("Starting.")


def _assemble(
    context: Context, publisher: Publisher, name: str, sources: Sequence[str]
) -> list[Worker]:
    loops: list[Loop] = []
    if sources:
        from smokewatch_services.ingest.live import build_live

        worker, _ = build_live(context, list(sources))
    elif name == "ingest":
        worker, loops = _input_topic(context, publisher)
    else:
        worker = workers.build(name, context)
        if not worker.inputs:
            return [worker]  # a dashboard stays ready while Kafka is down
        loops = [Loop(context, name, worker.inputs, _stage(context, publisher, name, worker))]
    watch = Watch(context, loops)
    services = [loop.run for loop in loops]
    return [worker, Worker(services=services, jobs=[watch.job], checks=[watch.check])]


def _stage(context: Context, publisher: Publisher, name: str, worker: Worker) -> Handler:
    def handle(topic: Topic, records: list[wire.Incoming], waiting: Callable[[], None]) -> None:
        events: list[Event] = []
        outputs: list[Message] = []
        for record in records:
            value = record.value or b""
            try:
                events += wire.decode(topic, value, worker.screen)
            except wire.Unreadable as fault:
                letter = wire.dead_letter(name, topic, str(fault), value, context.now())
                outputs.append((Topic.DEAD_LETTERS, letter))
        if outputs:
            log.error("%s could not read %d messages of %s.", name, len(outputs), topic)
        if events and worker.stage:
            outputs = call_stage(context, name, worker.stage, topic, events, waiting) + outputs
        publisher.send(outputs, waiting)
        count_alerts(outputs)

    return handle


def _input_topic(context: Context, publisher: Publisher) -> tuple[Worker, list[Loop]]:
    from smokewatch_services.ingest.input_topic import InputTopic

    topic = InputTopic(context, publisher)
    loops = [
        Loop(context, "ingest", [Topic.INPUT], topic.forward),
        Loop(context, "totals", [Topic.SEEN], topic.count),
    ]
    return Worker(jobs=topic.jobs), loops
