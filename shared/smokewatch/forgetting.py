"""Erasing a post, an author or a source on request."""

from typing import get_args

from sqlalchemy import select

from smokewatch.errors import UserError
from smokewatch.events import Deletion, Topic
from smokewatch.records import Platform
from smokewatch.store import deletions, sources
from smokewatch.store import posts as stored_posts
from smokewatch.store.changes import Changes
from smokewatch.store.outbox import announce
from smokewatch.store.schema import authors, posts
from smokewatch.store.sql import CHUNK
from smokewatch.work import Context


def forget_post(context: Context, id_: str, source: str | None = None) -> int:
    with context.store.read() as db:
        key = stored_posts.find(db, id_, source)
    if key is None:
        raise UserError("No stored post has this id or key, so nothing was removed.")
    return _forget(context, [Deletion(scope="post", target=key, at=context.now())])


def forget_author(context: Context, name: str) -> int:
    """Takes the name that the author has on any platform, or their pseudonym."""
    pseudonyms = context.store.pseudonyms()
    targets = [pseudonyms.of(platform, name) for platform in get_args(Platform)]
    with context.store.read() as db:
        targets += db.scalars(select(authors.c.author).where(authors.c.author == name.strip()))
    now = context.now()
    return _forget(context, [Deletion(scope="author", target=t, at=now) for t in targets])


def forget_source(context: Context, name: str) -> int:
    with context.store.read() as db:
        known = sources.names(db)
    if name not in known:
        raise UserError(f"No source has this name. The sources are: {', '.join(known) or 'none'}.")
    removed = 0
    while True:
        with context.store.read() as db:
            keys = db.scalars(select(posts.c.key).where(posts.c.source == name).limit(CHUNK)).all()
        if not keys:
            break
        now = context.now()
        removed += _forget(context, [Deletion(scope="post", target=key, at=now) for key in keys])
    with context.store.write() as db:
        sources.remove(db, name)
    return removed


def _forget(context: Context, wanted: list[Deletion]) -> int:
    with context.store.write() as db:
        changes = Changes()
        removed = deletions.apply(db, wanted, changes)
        changes.save(db, context.now())
        if context.settings.clustered:
            announce(db, Topic.CLASSIFIED, wanted)
    return len(removed)
