"""The history worker: authors' statuses, and escalation and relapse alerts."""

from collections.abc import Sequence
from datetime import timedelta

from smokewatch.events import AuthorChanged, Message, Topic
from smokewatch.history.keeper import HistoryKeeper
from smokewatch.work import Context, Job, Worker

# Long enough for an event on its way through Kafka to get there first, and use the cache.
CLUSTER_GRACE = timedelta(seconds=5)


def build(context: Context) -> Worker:
    keeper = HistoryKeeper(context.settings, context.store, context.now)
    clustered = context.settings.clustered

    def stage(changes: Sequence[AuthorChanged]) -> list[Message]:
        # Embedded, an archive's authors get one pass in time order when it ends.
        keeper.follow([change for change in changes if clustered or change.live])
        return []

    def catch_up() -> None:
        """Covers changes that sent no event: a correction, `forget`, a crash, an archive."""
        if not context.importing.is_set():
            keeper.catch_up(CLUSTER_GRACE if clustered else timedelta())

    return Worker(
        inputs=(Topic.RECORDED,),
        stage=stage,
        jobs=[Job("history", 1, catch_up, after_files=True)],
        checks=[context.store.ping, *([keeper.cache.check] if keeper.cache else [])],
    )
