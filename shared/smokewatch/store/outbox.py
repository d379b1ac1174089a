"""Events saved in the transaction that caused them, and published from there at least once."""

from collections.abc import Callable, Sequence

from sqlalchemy import Connection, select

from smokewatch.events import EVENT, Alert, Event, Message, Topic
from smokewatch.store.database import Store
from smokewatch.store.schema import outbox
from smokewatch.store.sql import CHUNK


def announce(db: Connection, topic: Topic, events: Sequence[Event]) -> None:
    rows = [
        {
            "topic": topic.value,
            "post_key": event.post_key if isinstance(event, Alert) else None,
            "event": event.model_dump_json(),
        }
        for event in events
    ]
    if rows:
        db.execute(outbox.insert(), rows)


def relay(store: Store, send: Callable[[Sequence[Message]], None]) -> None:
    """Publish all that waits, in order."""
    while True:
        with store.read() as db:
            rows = db.execute(select(outbox).order_by(outbox.c.seq).limit(CHUNK)).all()
        if not rows:
            return
        send([(Topic(row.topic), EVENT.validate_json(row.event)) for row in rows])
        with store.write() as db:
            db.execute(outbox.delete().where(outbox.c.seq <= rows[-1].seq))
