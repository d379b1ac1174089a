"""Keeps the entries, the search index and the roll-ups equal to what the stored posts give.

The work is in proportion to the posts that changed. Any number of processes may do it at once:
a batch is prepared outside the write lock, and is thrown away if another took its turn.
"""

import threading
from functools import lru_cache

from sqlalchemy import Connection, func, select

from smokewatch.analytics import standings, state, text_index
from smokewatch.analytics.entries import POSTS, Entry, entry_of, load
from smokewatch.analytics.topics import Tagger, Topic, edition_of, topics
from smokewatch.store.analytics_schema import entries, post_search, stale_posts
from smokewatch.store.database import Store
from smokewatch.store.schema import posts
from smokewatch.store.sql import CHUNK, chunks

BATCH = 2_000
BATCH_CHARS = 5_000_000


def roll_up(store: Store, stopping: threading.Event) -> None:
    """Take in every change that was made before the call."""
    _apply_topics(store)
    with store.read() as db:
        last_post = db.scalar(select(func.max(posts.c.seq))) or 0
        last_mark = db.scalar(select(func.max(stale_posts.c.seq))) or 0
    while not stopping.is_set() and _step(store, last_post, last_mark):
        pass


@lru_cache(maxsize=1)
def _tagger(defined: tuple[Topic, ...]) -> Tagger:
    return Tagger(list(defined))


def _step(store: Store, last_post: int, last_mark: int) -> bool:
    with store.read() as db:
        turn, done = state.number(db, "turn"), state.number(db, "post_seq")
        waiting = select(stale_posts).where(stale_posts.c.seq <= last_mark)
        marks = db.execute(waiting.order_by(stale_posts.c.seq).limit(CHUNK)).all()
        stale = {mark.post_seq for mark in marks if mark.post_seq <= done}
        if not marks and done >= last_post:
            return False
        query = POSTS.where(
            posts.c.seq.in_(stale) if marks else posts.c.seq.between(done + 1, last_post)
        )
        tagger = _tagger(tuple(topics(db)))
        arrived, chars = [], 0
        with db.execute(query.order_by(posts.c.seq).limit(BATCH)) as rows:
            for row in rows:
                arrived.append(entry_of(row, tagger))
                if (chars := chars + len(row.text)) > BATCH_CHARS and not marks:
                    break

    with store.write() as db:
        if state.number(db, "turn") != turn:
            return True
        state.advance(db, "turn")
        _replace(db, load(db, entries.c.post_seq.in_(stale)) if stale else [], arrived)
        if marks:
            db.execute(stale_posts.delete().where(stale_posts.c.seq <= marks[-1].seq))
        else:
            state.put(db, "post_seq", arrived[-1].post_seq if arrived else last_post)
    return True


def _replace(db: Connection, gone: list[Entry], arrived: list[Entry]) -> None:
    from smokewatch.analytics.tally import Tally

    tally = Tally()
    if gone:
        ids = [entry.id for entry in gone]
        db.execute(entries.delete().where(entries.c.id.in_(ids)))
        text_index.remove(db, ids)
        for entry in gone:
            tally.count(entry, -1)
    if arrived:
        names = entries.c.keys()
        db.execute(entries.insert(), [{n: getattr(entry, n) for n in names} for entry in arrived])
        text_index.add(db, {entry.id: entry.tokens for entry in arrived})

    moved = standings.settle(db, gone + arrived)
    for entry in arrived:
        if entry.id in moved:
            entry.standing = moved.pop(entry.id)[1]
        tally.count(entry, +1)
    for some in chunks(moved):
        for entry in load(db, entries.c.id.in_(some)):
            tally.count(entry, +1)
            entry.standing = moved[entry.id][0]
            tally.count(entry, -1)
    tally.save(db)


def _apply_topics(store: Store) -> None:
    """After a change to the topics, mark as stale the posts that are now in other topics."""
    with store.read() as db:
        defined = topics(db)
        if state.get(db, "topics") == edition_of(defined):
            return
        tagger = _tagger(tuple(defined))
        query = select(*entries.c["post_seq", "topics", "private"], post_search.c.tokens).join_from(
            entries, post_search, post_search.c.rowid == entries.c.id
        )
        rows = db.execute(query.execution_options(yield_per=CHUNK))
        changed = (
            row.post_seq for row in rows if tagger(row.tokens, private=row.private) != row.topics
        )
        for seqs in chunks(changed):
            with store.write() as writing:
                writing.execute(stale_posts.insert(), [{"post_seq": seq} for seq in seqs])
    with store.write() as db:
        if topics(db) == defined:
            state.put(db, "topics", edition_of(defined))
