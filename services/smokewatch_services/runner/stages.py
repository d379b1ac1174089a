"""Calls a stage on a batch, whatever carries the events."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence

from smokewatch import metrics, pulse
from smokewatch.errors import Unavailable, UserError, where
from smokewatch.events import Alert, DeadLetter, Event, Message, PostFields, Topic
from smokewatch.work import Context, Stage

log = logging.getLogger(__name__)


def call_stage(
    context: Context,
    name: str,
    stage: Stage,
    topic: Topic,
    events: Sequence[Event],
    waiting: Callable[[], None] | None = None,
) -> list[Message]:
    """Waits out an outage. An event that breaks the stage becomes a dead letter, alone."""

    def attempt(some: Sequence[Event]) -> list[Message]:
        try:
            return list(context.outlast(name, lambda: stage(some), waiting))
        except Unavailable, UserError, MemoryError:
            raise
        except Exception as error:
            if len(some) > 1:
                middle = len(some) // 2
                return attempt(some[:middle]) + attempt(some[middle:])
            reason = where(error)
        log.error("%s could not handle a message: %s", name, reason)
        metrics.DEAD_LETTERS.labels(name).inc()
        payload = some[0].model_dump_json()
        letter = DeadLetter(
            stage=name, topic=topic, reason=reason, payload=payload, at=context.now()
        )
        return [(Topic.DEAD_LETTERS, letter)]

    with metrics.STAGE_SECONDS.labels(name).time(), pulse.watching(name):
        outputs = attempt(events)
    posts = Counter(metrics.origin(event) for _, event in outputs if isinstance(event, PostFields))
    for source, number in posts.items():
        metrics.POSTS.labels(name, source).inc(number)
    return outputs


def count_alerts(messages: Sequence[Message]) -> None:
    for _, event in messages:
        if isinstance(event, Alert) and not event.withdrawn:
            metrics.ALERTS.labels(event.kind, event.severity or "none").inc()
