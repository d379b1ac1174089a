"""What each live source has collected, and whether it is collecting now.

Spans are in the posts' own time, so a replay closes a gap. Heartbeats are by the clock.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection, select

from smokewatch.events import Alert, digest
from smokewatch.store.alerts import raise_alerts, withdraw
from smokewatch.store.schema import alerts, coverage, facts, sources
from smokewatch.store.sql import upsert
from smokewatch.work import Context

# After a restart or an outage of the database, every heartbeat looks old until ingest has had
# this long to write a new one.
SETTLING = timedelta(seconds=30)
JOB = "sources"  # the name of the job that runs `watch_sources`

STOPPED = "It was stopped and has not been started again."
ABANDONED = "No process is collecting it."


class Span(NamedTuple):
    start: datetime
    end: datetime


class Heartbeat(BaseModel):
    """Written every few seconds by the process that collects a source."""

    holder: str  # names that process
    written_at: datetime
    heard_at: datetime  # the last sign of life whose posts are safe
    trouble: str | None = None  # why nothing has been heard since
    stopped: bool = False  # the process ended in good order


class Health(NamedTuple):
    source: str
    state: Literal["up", "reconnecting", "down", "stopped", "retired"]
    heard_at: datetime
    reason: str | None


def spans(db: Connection, source: str) -> list[Span]:
    """The stretches that were collected, in order. No two touch. An archive has none."""
    query = select(coverage.c.start, coverage.c.end).where(coverage.c.source == source)
    return [Span(*row) for row in db.execute(query.order_by(coverage.c.start))]


def gaps(db: Connection, source: str, start: datetime, end: datetime) -> list[Span]:
    """The parts of a period that a live source did not collect. An archive has none."""
    if not db.scalar(select(sources.c.live).where(sources.c.name == source)):
        return []
    covered = [span for span in spans(db, source) if span.end > start and span.start < end]
    starts = [start, *(span.end for span in covered)]
    ends = [*(span.start for span in covered), end]
    return [Span(since, until) for since, until in zip(starts, ends, strict=True) if since < until]


def merged(stretches: Iterable[Span]) -> list[Span]:
    """The same time as the fewest spans."""
    result: list[Span] = []
    for span in sorted(stretches):
        if result and span.start <= result[-1].end:
            result[-1] = Span(result[-1].start, max(result[-1].end, span.end))
        elif span.start < span.end:
            result.append(span)
    return result


def extend(db: Connection, source: str, collected: Iterable[Span]) -> None:
    """Add to a source's spans. Order and repeats make no difference."""
    for span in merged(collected):
        touching = (
            (coverage.c.source == source)
            & (coverage.c.start <= span.end)
            & (coverage.c.end >= span.start)
        )
        old = db.execute(select(coverage.c.start, coverage.c.end).where(touching)).all()
        (whole,) = merged([span, *(Span(*row) for row in old)])
        db.execute(coverage.delete().where(touching))
        db.execute(coverage.insert().values(source=source, **whole._asdict()))


def recall(db: Connection, source: str, what: str) -> str | None:
    """A note on a live source. It outlasts `forget --source`."""
    query = select(facts.c.value).where(facts.c.name == f"live/{source}/{what}")
    value: str | None = db.scalar(query)
    return value


def note(db: Connection, source: str, what: str, value: str) -> None:
    upsert(db, facts, [{"name": f"live/{source}/{what}", "value": value}])


def heartbeat(db: Connection, source: str) -> Heartbeat | None:
    stored = recall(db, source, "heartbeat")
    return Heartbeat.model_validate_json(stored) if stored else None


def beat(db: Connection, source: str, state: Heartbeat) -> None:
    note(db, source, "heartbeat", state.model_dump_json())


def health(db: Connection, context: Context) -> list[Health]:
    """How each live source stands, by its stored heartbeat."""
    names = db.scalars(select(sources.c.name).where(sources.c.live).order_by(sources.c.name))
    beats = ((name, heartbeat(db, name)) for name in names.all())
    return [_judge(name, last, context) for name, last in beats if last]


def _judge(source: str, last: Heartbeat, context: Context) -> Health:
    settings, now = context.settings, context.now()
    running = not last.stopped and now - last.written_at < SETTLING
    if not running and source in settings.sources.retired:
        return Health(source, "retired", last.heard_at, None)
    reason = last.trouble if running else STOPPED if last.stopped else ABANDONED
    overdue = (now - last.heard_at).total_seconds() > settings.sources.down_after_seconds
    # Kubernetes also stops a worker in good order when its replacement will never start.
    if last.stopped and not (overdue and settings.clustered):
        return Health(source, "stopped", last.heard_at, None)
    state: Literal["down", "reconnecting", "up"]
    state = "down" if overdue else "reconnecting" if reason else "up"
    return Health(source, state, last.heard_at, reason)


def source_down(source: str, heard_at: datetime, trouble: str | None) -> Alert:
    """An outage is named by the last sign of life before it, whoever notices it."""
    cause = trouble or "Its posts are not getting through the pipeline."
    return Alert(
        id=digest("source_down", source, str(heard_at.timestamp())),
        kind="source_down",
        reason=f"Nothing has been collected from {source} since {heard_at:%Y-%m-%d %H:%M} UTC. "
        + cause,
        created_at=heard_at,
        source=source,
        live=True,
    )


def was_raised(db: Connection, alert: Alert) -> bool:
    return db.scalar(select(alerts.c.id).where(alerts.c.id == alert.id)) is not None


def watch_sources(context: Context) -> None:
    """Raise `source_down` for each live source that has gone quiet. Call it every few seconds."""
    with context.store.read() as db:
        if all(source.state not in ("down", "retired") for source in health(db, context)):
            return
    with context.store.write() as db:
        for source in health(db, context):
            if source.state == "retired":
                withdraw(db, (alerts.c.kind == "source_down") & (alerts.c.source == source.source))
            elif source.state == "down":
                _raise_once_settled(db, source, context.now())


def _raise_once_settled(db: Connection, source: Health, now: datetime) -> None:
    alert = source_down(source.source, source.heard_at, source.reason)
    if was_raised(db, alert):
        return
    suspected, _, since = (recall(db, source.source, "suspected") or "").partition(" ")
    if suspected != alert.id:
        note(db, source.source, "suspected", f"{alert.id} {now.isoformat()}")
    elif now - datetime.fromisoformat(since) >= SETTLING:
        raise_alerts(db, [alert], now)
