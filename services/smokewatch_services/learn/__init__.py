"""The learn worker: stores the feedback topic's corrections, and publishes model versions."""

from collections.abc import Sequence

from smokewatch import metrics
from smokewatch.events import Correction, DeadLetter, Message, Topic, addressed
from smokewatch.learning.corrections import submit_each
from smokewatch.learning.upkeep import JOB, Upkeep
from smokewatch.work import Context, Job, Worker


def build(context: Context) -> Worker:
    def stage(events: Sequence[Correction]) -> list[Message]:
        letters = [
            DeadLetter(
                stage=JOB,
                topic=Topic.FEEDBACK,
                reason=receipt.fault,
                payload=event.model_dump_json(),
                at=context.now(),
            )
            for event, receipt in zip(events, submit_each(context, events), strict=True)
            if receipt.fault
        ]
        metrics.DEAD_LETTERS.labels(JOB).inc(len(letters))
        return addressed(Topic.DEAD_LETTERS, letters)

    job = Job(JOB, 0.5, Upkeep(context).run, after_files=True)
    return Worker(inputs=(Topic.FEEDBACK,), stage=stage, jobs=[job], checks=[context.store.ping])
