"""The classify worker. It raises severity alerts itself, so a crisis waits on no database."""

from collections.abc import Sequence

from smokewatch import metrics
from smokewatch.alerting import severity_alert
from smokewatch.current_model import CurrentModel
from smokewatch.events import ClassifiedPost, Deletion, Message, Post, PostFields, Topic
from smokewatch.labels import HEADS
from smokewatch.work import Context, Worker


def build(context: Context) -> Worker:
    model = CurrentModel(context)

    def stage(events: Sequence[Post | Deletion]) -> list[Message]:
        verdicts = iter(model.classify([e.text for e in events if isinstance(e, Post)]))
        alerts: list[Message] = []
        results: list[Message] = []
        for event in events:
            if isinstance(event, Deletion):
                results.append((Topic.CLASSIFIED, event))
                continue
            fields = {name: getattr(event, name) for name in PostFields.model_fields}
            post = ClassifiedPost(**fields, **dict(next(verdicts)))
            results.append((Topic.CLASSIFIED, post))
            if alert := severity_alert(post):
                alerts.append((Topic.ALERTS, alert))
            for head in HEADS:
                metrics.LABELS.labels(head, getattr(post, head)).inc()
        return alerts + results

    return Worker(inputs=(Topic.MATCHED,), stage=stage, jobs=model.jobs)
