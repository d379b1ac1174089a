"""Topics: named queries that count as a series of their own."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sqlalchemy import Connection, select

from smokewatch.analytics import state
from smokewatch.analytics.query import bare, matcher, parse
from smokewatch.errors import UserError
from smokewatch.events import digest
from smokewatch.store.analytics_schema import saved_topics
from smokewatch.store.sql import upsert

MAX_TOPICS = 200


@dataclass(frozen=True)
class Topic:
    name: str
    query: str
    bundled: bool


@cache
def _bundled() -> dict[str, Topic]:
    queries = tomllib.loads(Path(__file__).with_name("topics.toml").read_text(encoding="utf-8"))
    return {
        name: Topic(name, " ".join([*query.split(), "-product:none"]), bundled=True)
        for name, query in queries.items()
    }


def topics(db: Connection) -> list[Topic]:
    """A saved topic takes the place of a bundled one of the same name."""
    saved = {name: Topic(name, query, False) for name, query in db.execute(select(saved_topics))}
    return sorted((_bundled() | saved).values(), key=lambda topic: topic.name)


def save(db: Connection, name: str, query: str) -> str:
    """Add or replace a topic, and return the name that it is kept under."""
    name = plain_name(name)
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,49}", name):
        raise UserError("A topic's name is up to 50 letters (a to z), digits and hyphens.")
    parse(query)
    if len({topic.name for topic in topics(db)} | {name}) > MAX_TOPICS:
        raise UserError(f"There can be {MAX_TOPICS} topics at most. Remove one first.")
    upsert(db, saved_topics, [{"name": name, "query": " ".join(query.split())}])
    _changed(db)
    return name


def remove(db: Connection, name: str) -> None:
    name = plain_name(name)
    if not db.execute(saved_topics.delete().where(saved_topics.c.name == name)).rowcount:
        bundled = name in _bundled()
        raise UserError("A bundled topic stays." if bundled else "No saved topic has this name.")
    _changed(db)


def _changed(db: Connection) -> None:
    state.put(db, "topics", "")  # so the stored posts are tested again
    state.advance(db, "turn")  # and a batch tagged by the old topics is thrown away


def plain_name(name: str) -> str:
    return "-".join(name.lower().split())


class Tagger:
    """Says which topics a post is in."""

    def __init__(self, defined: list[Topic]) -> None:
        self._tests = [(topic, matcher(parse(topic.query))) for topic in defined]

    def __call__(self, tokens: str, *, private: bool) -> str:
        line = f" {bare(tokens)} "
        held = set(line.split())
        # An analyst could read a private post, word by word, from the counts of their own topics.
        names = [
            t.name for t, test in self._tests if (t.bundled or not private) and test(line, held)
        ]
        return " ".join(["", *names, ""])


def edition_of(defined: list[Topic]) -> str:
    return digest(repr(defined))
