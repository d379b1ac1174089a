"""The embedded bus: a message is a direct call to the stages that read its topic."""

from collections.abc import Mapping, Sequence

from smokewatch.bus import by_topic
from smokewatch.events import EVENT, DeadLetter, Message, PostFields, Topic
from smokewatch.records import Reject
from smokewatch.store.sources import save_rejects
from smokewatch.work import Context, Worker
from smokewatch_services.runner.stages import call_stage, count_alerts


class DirectBus:
    def __init__(self, context: Context, workers: Mapping[str, Worker]) -> None:
        self._context = context
        self._workers = workers
        self.failed = 0

    def send(self, messages: Sequence[Message]) -> None:
        count_alerts(messages)
        batches = by_topic(messages)
        for topic, events in batches.items():
            for name, worker in self._workers.items():
                if worker.stage and topic in worker.inputs:
                    self.send(call_stage(self._context, name, worker.stage, topic, events))
        for letter in batches.get(Topic.DEAD_LETTERS, ()):
            assert isinstance(letter, DeadLetter)
            self._keep(letter)

    def _keep(self, letter: DeadLetter) -> None:
        """The store keeps the post's id but not its text, which no deletion would reach there."""
        self.failed += 1
        event = EVENT.validate_json(letter.payload)
        source, what = letter.stage, str(event.type)
        if isinstance(event, PostFields):
            source, what = event.source, f"post {event.id}"
        with self._context.store.write() as db:
            save_rejects(
                db, source, [Reject(0, f"{letter.stage} failed on {what}: {letter.reason}")]
            )
