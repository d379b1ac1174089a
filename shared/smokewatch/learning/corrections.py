"""Taking corrections in. A stored post is relabelled at once, and the learner follows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, select

from smokewatch.errors import UserError
from smokewatch.events import Correction, digest
from smokewatch.labels import Head
from smokewatch.platforms.base import storable
from smokewatch.records import MAX_TEXT_CHARS
from smokewatch.store import posts as stored_posts
from smokewatch.store.learning_schema import corrections as corrections_table
from smokewatch.store.learning_schema import examples, sampled_labels
from smokewatch.store.schema import posts
from smokewatch.store.sql import AnyRow, chunks, insert_new
from smokewatch.text import fingerprint, normalise
from smokewatch.work import Context

NO_POST = "No stored post has this id."
BARRED = "privacy.train_on does not allow learning from this post's platform."
RELABELS_A_TURN = 100  # so that a large file keeps no live post waiting to be stored


@dataclass
class Receipt:
    """What became of one correction: a fault, or a row of `corrections` for each label."""

    fault: str | None = None
    rows: dict[Head, int] = field(default_factory=dict)
    overruled: set[Head] = field(default_factory=set)  # by a later one in the same batch
    relabelled: bool = False


@dataclass
class _Entry:
    correction: Correction
    receipt: Receipt = field(default_factory=Receipt)
    text: str = ""
    post_key: str | None = None
    post_fingerprint: str | None = None
    learnable: bool = True

    @property
    def example(self) -> str:
        return digest(self.post_key or self.post_fingerprint or "", normalise(self.text))


def submit(context: Context, corrections: Sequence[Correction], *, sampled: bool = False) -> None:
    """Take all of the corrections or, raising UserError, none. `sampled` marks a random sample."""
    entries = _check(context, corrections)
    for entry in entries:
        if entry.receipt.fault:
            raise UserError(entry.receipt.fault)
    _store(context, entries, sampled)


def submit_each(context: Context, corrections: Sequence[Correction]) -> list[Receipt]:
    """Take those of the corrections that are sound."""
    entries = _check(context, corrections)
    _store(context, [entry for entry in entries if not entry.receipt.fault], sampled=False)
    return [entry.receipt for entry in entries]


def _check(context: Context, corrections: Sequence[Correction]) -> list[_Entry]:
    entries = [_Entry(correction) for correction in corrections]
    allowed = context.settings.privacy.train_on
    with context.store.read() as db:
        for entry in entries:
            try:
                stored_posts.complete_labels(entry.correction.labels, {})
                _identify(db, entry, allowed)
            except UserError as error:
                entry.receipt.fault = str(error)
        # Pasting a post's text must not get round its platform's terms.
        if marks := {entry.post_fingerprint for entry in entries if entry.post_fingerprint}:
            query = select(posts.c.fingerprint).where(posts.c.platform.not_in(allowed))
            for some in chunks(marks, 10_000):  # each query reads every post
                barred = set(db.scalars(query.where(posts.c.fingerprint.in_(some))))
                for entry in entries:
                    entry.learnable &= entry.post_fingerprint not in barred
    return entries


def _identify(db: Connection, entry: _Entry, allowed: Collection[str]) -> None:
    text, id_ = (storable(part or "") for part in (entry.correction.text, entry.correction.id))
    if len(text) > MAX_TEXT_CHARS:
        raise UserError(f"The text is longer than the limit of {MAX_TEXT_CHARS:,} characters.")
    if not (text or id_):
        raise UserError("Give a text, or a stored post's id.")
    query = select(*posts.c["key", "platform", "text"])
    found: Sequence[AnyRow] = []
    if id_ and text:
        # Files reuse row numbers, so beside a text an id counts only if the post agrees.
        found = db.execute(query.where((posts.c.key == id_) | (posts.c.id == id_))).all()
        found = [post for post in found if normalise(post.text) == normalise(text)]
    elif id_:
        found = db.execute(query.where(posts.c.key == stored_posts.find(db, id_))).all()
        if not found:
            raise UserError(NO_POST)
    if len(found) == 1:
        entry.post_key, entry.text = found[0].key, found[0].text
        entry.learnable = found[0].platform in allowed
    else:
        entry.text, entry.post_fingerprint = text, fingerprint(text)


def _store(context: Context, entries: Sequence[_Entry], sampled: bool) -> None:
    now = context.now()
    for some in chunks((entry for entry in entries if entry.post_key), RELABELS_A_TURN):
        with context.store.write() as db:
            for entry in some:
                _relabel(db, entry, sampled, now)
    # In one transaction, so that a file makes one version and one rollback undoes it.
    with context.store.write() as db:
        held = stored_posts.held(db, {entry.post_key for entry in entries if entry.post_key})
        for entry in entries:
            if entry.post_key and entry.post_key not in held:  # deleted a moment ago
                entry.receipt.fault = NO_POST
        _queue(db, [entry for entry in entries if not entry.receipt.fault], now)


def _relabel(db: Connection, entry: _Entry, sampled: bool, now: datetime) -> None:
    post = db.execute(select(posts).where(posts.c.key == entry.post_key)).first()
    if post is None:
        return
    labels = entry.correction.labels
    if sampled and not post.corrected:  # or else its labels are no longer the model's
        shared = {"post_key": post.key, "at": now}
        rows = [
            shared | {"head": head, "predicted": getattr(post, head), "label": label}
            for head, label in labels.items()
        ]
        insert_new(db, sampled_labels, rows)
    relabelled = stored_posts.relabel(db, post.key, labels, now)
    if post.corrected:  # the sample is judged by the last word on each post
        mine = sampled_labels.c.post_key == post.key
        for head in db.scalars(select(sampled_labels.c.head).where(mine)).all():
            update = sampled_labels.update().where(mine, sampled_labels.c.head == head)
            db.execute(update.values(label=getattr(relabelled, head)))
    entry.receipt.relabelled = True


def _queue(db: Connection, entries: Sequence[_Entry], now: datetime) -> None:
    """A label that already stands adds nothing. One that was set aside is tried again."""
    table = corrections_table
    named = [(entry.example, entry) for entry in entries]
    wanted = {(id_, head): entry for id_, entry in named for head in entry.correction.labels}
    latest = _latest(db, {id_ for id_, _ in named})
    rows: list[dict[str, Any]] = []
    retried: list[int] = []
    texts: dict[str, dict[str, Any]] = {}
    for (id_, head), entry in wanted.items():
        label, last = entry.correction.labels[head], latest.get((id_, head))
        if last and last.label == label:
            if last.state in ("waiting", "learned"):
                continue
            if last.state != "replaced":  # which a rollback may want back
                retried.append(last.seq)
        purged_with = {"post_key": entry.post_key, "post_fingerprint": entry.post_fingerprint}
        by = entry.correction.by and storable(entry.correction.by)
        state, reason = ("waiting", None) if entry.learnable else ("refused", BARRED)
        rows.append(
            purged_with
            | {"example": id_, "head": head, "label": label, "by": by, "at": now}
            | {"state": state, "reason": reason}
        )
        if entry.learnable:
            texts[id_] = purged_with | {"id": id_, "text": entry.text}
    for seqs in chunks(retried):
        db.execute(table.delete().where(table.c.seq.in_(seqs)))
    if rows:
        insert_new(db, examples, list(texts.values()))
        db.execute(table.insert(), rows)
        latest |= _latest(db, {row["example"] for row in rows})
    for id_, entry in named:
        for head, label in entry.correction.labels.items():
            entry.receipt.rows[head] = latest[id_, head].seq
            if label != latest[id_, head].label:
                entry.receipt.overruled.add(head)


def _latest(db: Connection, ids: Collection[str]) -> dict[tuple[str, Head], AnyRow]:
    table = corrections_table
    query = select(*table.c["seq", "example", "head", "label", "state"]).order_by(table.c.seq)
    return {
        (row.example, row.head): row
        for some in chunks(ids)
        for row in db.execute(query.where(table.c.example.in_(some)))
    }
