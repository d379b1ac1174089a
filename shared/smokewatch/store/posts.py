"""Storing verdicts. Any order and any number of repeats of the same events give the same rows."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime
from typing import Any

from sqlalchemy import Connection, or_, select

from smokewatch.alerting import severity_alert, withdrawal
from smokewatch.errors import UserError
from smokewatch.events import AuthorChanged, ClassifiedPost, Deletion, Topic
from smokewatch.labels import ABOUT_TOBACCO, HEADS, SEVERITIES, URGENT, Head
from smokewatch.store import deletions
from smokewatch.store.alerts import raise_alerts, reopen, standing, withdraw
from smokewatch.store.changes import Changes
from smokewatch.store.outbox import announce
from smokewatch.store.schema import alerts, posts
from smokewatch.store.sql import AnyRow, chunks
from smokewatch.text import fingerprint

COLUMNS = set(posts.c.keys())


def record(
    db: Connection, events: Sequence[ClassifiedPost | Deletion], now: datetime
) -> list[AuthorChanged]:
    """Apply a batch: a deletion beats all, then the highest revision, then the first verdict."""
    changes = Changes()
    deletions.apply(db, [event for event in events if isinstance(event, Deletion)], changes)

    arriving = [event for event in events if isinstance(event, ClassifiedPost)]
    barred = deletions.barred(db, arriving)
    stored = held(db, (post.key for post in arriving))
    best = {key: row.revision for key, row in stored.items()}
    winners: dict[str, ClassifiedPost] = {}
    for post in arriving:
        if post.revision > best.get(post.key, -1) and (post.key, post.revision) not in barred:
            best[post.key], winners[post.key] = post.revision, post

    upheld = _upheld(db, [winners[key] for key in winners.keys() & stored.keys()])
    winners |= upheld
    raised = [alert for post in winners.values() if (alert := severity_alert(post))]
    for keys in chunks(winners.keys() & stored.keys()):
        _withdraw_severity(db, keys, keep=(alert.id for alert in raised))
        # An edit that changes the urgent words needs a new look, even at the same severity.
        query = select(posts.c.key, posts.c.passage).where(posts.c.key.in_(keys))
        reworded = {key for key, passage in db.execute(query) if passage != winners[key].passage}
        reopen(db, (alert.id for alert in raised if alert.post_key in reworded), now)
        db.execute(posts.delete().where(posts.c.key.in_(keys)))
        for old in map(stored.__getitem__, keys):
            changes.altered(old.source, old.day, old.author)
    for post in winners.values():
        changes.added(post, _day(post))
    if winners:
        rows = [_row(post) | {"corrected": key in upheld} for key, post in winners.items()]
        db.execute(posts.insert(), rows)
    raise_alerts(db, raised, now, published=True)

    # The classifier pages without asking the store, so the alerts of the losers are called off.
    paged = {alert.id for post in arriving if (alert := severity_alert(post))}
    lost = sorted(paged - standing(db, paged))
    announce(db, Topic.ALERTS, [withdrawal(id_, "severity") for id_ in lost])
    return changes.save(db, now)


def relabel(db: Connection, key: str, labels: Mapping[Head, str], now: datetime) -> ClassifiedPost:
    """Put a moderator's labels on a stored post. Its alerts, counts and history follow."""
    old = load(db, [key]).get(key)
    if old is None:
        raise UserError("That post is not stored; it may have been deleted.")
    labels = complete_labels(labels, {head: getattr(old, head) for head in HEADS})
    update: dict[str, Any] = {str(head): label for head, label in labels.items()}
    update["confidence"] = old.confidence | dict.fromkeys(labels, 1.0)
    update["relapse"] = old.relapse and labels.get("status", old.status) in {"current", "quitting"}
    db.execute(posts.update().where(posts.c.key == key).values(corrected=True, **update))

    post = old.model_copy(update=update)
    raised = [alert] if (alert := severity_alert(post)) else []
    _withdraw_severity(db, [key], keep=(alert.id for alert in raised))
    raise_alerts(db, raised, now)
    changes = Changes()
    changes.altered(post.source, _day(post), post.author)
    changes.save(db, now)
    return post


def complete_labels(given: Mapping[Head, str], old: Mapping[Head, str]) -> dict[Head, str]:
    """Check a person's labels, and add those that must change to agree with them."""
    for head, label in given.items():
        if label not in HEADS[head]:
            raise UserError(f"{head} must be one of: {', '.join(HEADS[head])}.")
    labels = dict(given)
    uses = labels.get("status", "unknown") not in {"unknown", "never"}
    implied = [
        *([labels["category"] in ABOUT_TOBACCO] if "category" in labels else []),
        *([labels["product"] != "none"] if "product" in labels else []),
    ]
    if len(set(implied)) > 1:
        raise UserError(
            "The labels contradict each other: the product is none when, and only when, "
            "the category is other_drug or unrelated."
        )
    if not old or not (implied or uses):
        return labels
    about = implied[0] if implied else True
    if about != (old["category"] in ABOUT_TOBACCO):
        if about:
            labels.setdefault("category", "personal" if uses else "informative")
            labels.setdefault("product", "unspecified")
        else:
            labels.setdefault("category", "unrelated")
            labels.setdefault("product", "none")
            labels.setdefault("status", "unknown")
    return labels


def amend(db: Connection, keys: Iterable[str], **values: object) -> None:
    """Set columns that no alert or history depends on."""
    differs = or_(*(posts.c[name] != value for name, value in values.items()))
    for some in chunks(keys):
        db.execute(posts.update().where(posts.c.key.in_(some), differs).values(values))


def held(db: Connection, keys: Iterable[str]) -> dict[str, AnyRow]:
    """The revision and whereabouts of those of the posts that are stored."""
    return {
        row.key: row
        for some in chunks(keys)
        for row in db.execute(deletions.HELD.where(posts.c.key.in_(some)))
    }


def load(db: Connection, keys: Iterable[str]) -> dict[str, ClassifiedPost]:
    return {
        row.key: from_row(row)
        for some in chunks(keys)
        for row in db.execute(select(posts).where(posts.c.key.in_(some)))
    }


def from_row(row: AnyRow) -> ClassifiedPost:
    return ClassifiedPost.model_validate(row._asdict())


def find(db: Connection, id_: str, source: str | None = None) -> str | None:
    """The key of the stored post that has this key or id."""
    query = select(posts.c.key, posts.c.source).where((posts.c.key == id_) | (posts.c.id == id_))
    if source is not None:
        query = query.where(posts.c.source == source)
    found = db.execute(query.limit(10)).all()
    if len(found) > 1:
        where = ", ".join(sorted({row.source for row in found}))
        raise UserError(
            f"Several posts have this id, in {where}. Give the post's key instead; "
            "`smokewatch export posts` lists it."
        )
    return found[0].key if found else None


def _upheld(db: Connection, edits: Sequence[ClassifiedPost]) -> dict[str, ClassifiedPost]:
    """The edits of posts that a moderator holds to be urgent, at no milder a severity.

    The model missed the danger once, so it would miss it again when a typo is mended.
    """
    query = select(posts.c.key, posts.c.severity).where(
        posts.c.corrected, posts.c.severity.in_(URGENT)
    )
    found = {}
    for some in chunks(edits):
        by_key = {edit.key: edit for edit in some}
        for key, severity in db.execute(query.where(posts.c.key.in_(by_key))):
            edit = by_key[key]
            if SEVERITIES.index(severity) >= SEVERITIES.index(edit.severity):
                confidence = edit.confidence | {"severity": 1.0}
                found[key] = edit.model_copy(
                    update={"severity": severity, "confidence": confidence}
                )
    return found


def _withdraw_severity(db: Connection, keys: Sequence[str], keep: Iterable[str]) -> None:
    withdraw(db, alerts.c.post_key.in_(keys) & (alerts.c.kind == "severity"), keep=keep)


def _day(post: ClassifiedPost) -> date | None:
    return post.created_at and post.created_at.astimezone(UTC).date()


def _row(post: ClassifiedPost) -> dict[str, Any]:
    derived = {"day": _day(post), "fingerprint": fingerprint(post.text)}
    return post.model_dump(include=COLUMNS) | derived
