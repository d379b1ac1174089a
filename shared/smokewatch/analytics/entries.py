"""A post, reduced to what it is counted by."""

from dataclasses import dataclass
from datetime import date, datetime
from enum import IntEnum
from struct import pack

from sqlalchemy import ColumnElement, Connection, select

from smokewatch.analytics.days import UNDATED, midnight
from smokewatch.analytics.query import TAG, tag, words_of
from smokewatch.analytics.text_index import ANY_POST
from smokewatch.analytics.topics import Tagger
from smokewatch.events import digest
from smokewatch.store.analytics_schema import entries, post_search
from smokewatch.store.schema import posts
from smokewatch.store.sql import AnyRow

PUBLIC = "public"
SEQ_BITS = 35
LAST_MINUTE = 2**28 - 2  # in the year 2480
# Profiles are summed in hundredths, so that a post can be taken away again exactly.
PROFILE_SCALE = 100

POSTS = select(
    *posts.c["seq", "key", "source", "created_at", "day", "fingerprint", "repost"],
    *posts.c["author", "author_tag"],
    *posts.c["private", "category", "product", "status", "claims", "matched_terms", "text"],
    *posts.c["model_version", "lexicon_version"],
)


class Standing(IntEnum):
    """What a post counts for on its day. Each includes those before it."""

    INDEPENDENT = 0  # stands for its message, and is within its author's quota
    MESSAGE = 1  # stands for its message
    IN_SOURCE = 2  # stands for its message only within its own source
    COPY = 3


@dataclass(slots=True)
class Entry:
    """A row of `entries`, and its tokens in the search index."""

    id: int
    post_seq: int
    day: date
    source: str
    category: str
    product: str
    status: str
    topics: str
    private: bool
    standing: int
    message: int
    precedence: int
    author: str | None
    model_version: str
    lexicon_version: str
    terms: list[str]
    claims: list[list[str]] | None
    profile: bytes | None
    tokens: str

    @property
    def words(self) -> list[str]:
        return self.tokens.partition(TAG)[0].split()


def claim_series(item: str, relation: str, condition: str) -> str:
    return f"claim:{item}/{relation}/{condition}"


def message_series(message: int) -> str:
    return f"message:{message:x}"


def first_id(time: datetime) -> int:
    """Ids go by the minute, so a span of time is a range of them. Undated posts come first."""
    return min(max(int(time.timestamp()) // 60, 1), LAST_MINUTE) << SEQ_BITS


def ids_between(start: date, end: date) -> tuple[int, int]:
    """A range that holds the ids of these days. It holds others only for absurd dates."""
    last = first_id(midnight(end).replace(hour=23, minute=59))
    return first_id(midnight(start)), last + 2**SEQ_BITS - 1


def entry_of(post: AnyRow, tagger: Tagger) -> Entry:
    claims = sorted({(c["item_group"], c["relation"], c["condition_group"]) for c in post.claims})
    message = int(post.fingerprint, 16) >> 1
    labels = [
        ANY_POST,
        *([] if post.private else [PUBLIC]),
        f"source:{post.source}",
        f"category:{post.category}",
        f"product:{post.product}",
        f"status:{post.status}",
        message_series(message),
        *(claim_series(*claim) for claim in claims),
        *(f"term:{term}" for term in post.matched_terms),
    ]
    tokens = " ".join([*words_of(post.text), *map(tag, labels)])
    topics = tagger(tokens, private=post.private)
    second = int(post.created_at.timestamp()) % 86_400 if post.created_at else 0
    # A public original before a repost, then the earliest: the order of arrival plays no part.
    precedence = post.private << 60 | post.repost << 59 | second << 40
    return Entry(
        id=(first_id(post.created_at) if post.created_at else 0) | post.seq,
        post_seq=post.seq,
        day=post.day or UNDATED,
        source=post.source,
        category=post.category,
        product=post.product,
        status=post.status,
        topics=topics,
        private=post.private,
        standing=Standing.INDEPENDENT.value,
        message=message,
        precedence=precedence | int(digest(post.key)[:10], 16),
        author=post.author or post.author_tag,
        model_version=post.model_version,
        lexicon_version=post.lexicon_version or "",
        terms=post.matched_terms,
        claims=[list(claim) for claim in claims] or None,
        profile=None if post.status == "unknown" else _profile(post.text),
        tokens=" ".join([tokens, *(tag(f"topic:{name}") for name in topics.split())]),
    )


def load(db: Connection, which: ColumnElement[bool]) -> list[Entry]:
    tokens = select(post_search.c.tokens).where(post_search.c.rowid == entries.c.id)
    return [
        Entry(*row) for row in db.execute(select(entries, tokens.scalar_subquery()).where(which))
    ]


def _profile(text: str) -> bytes:
    from smokewatch.psycholinguistics import profile

    values = [round(value * PROFILE_SCALE) for value in profile(text).values()]
    return pack(f"<{len(values)}i", *values)
