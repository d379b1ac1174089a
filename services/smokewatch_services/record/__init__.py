"""The record worker: stores verdicts, applies deletions, and publishes the store's outbox."""

from collections.abc import Sequence
from datetime import timedelta

from smokewatch import metrics
from smokewatch.events import ClassifiedPost, Deletion, Message, Topic, addressed
from smokewatch.store import deletions, outbox
from smokewatch.store.posts import record
from smokewatch.store.schema import posts
from smokewatch.work import Context, Job, Worker


def build(context: Context) -> Worker:
    store = context.store

    def stage(events: Sequence[ClassifiedPost | Deletion]) -> list[Message]:
        with store.write() as db:
            changes = record(db, events, context.now())
        now = context.now()
        for post in events:
            if isinstance(post, ClassifiedPost):
                metrics.POSTS.labels("record", metrics.origin(post)).inc()
                if post.live:
                    metrics.END_TO_END_SECONDS.observe((now - post.received_at).total_seconds())
        return addressed(Topic.RECORDED, changes)

    def expire() -> None:
        now, days = context.now(), context.settings.privacy.retention_days
        with store.write() as db:
            deletions.expire_tombstones(db, now)
        while days and not context.stopping.is_set():
            with store.write() as db:
                if not deletions.drop_some(db, posts.c.received_at < now - timedelta(days), now):
                    break
        store.scrub()

    jobs = [
        Job("expire", 600, expire, after_files=True),
        Job("outbox", 0.25, lambda: outbox.relay(store, context.send)),
    ]
    return Worker(inputs=(Topic.CLASSIFIED,), stage=stage, jobs=jobs, checks=[store.ping])
