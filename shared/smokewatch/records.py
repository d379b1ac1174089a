"""What sources yield: the platform's own data, before any policy or pseudonym is applied."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

Platform = Literal["plain", "x", "bluesky", "mastodon", "reddit", "discourse"]

MAX_TEXT_CHARS = 200_000  # five times Reddit's longest post


@dataclass(frozen=True, slots=True)
class RawPost:
    """A post as its platform gave it.

    `key` is the same for every copy and revision of a post, and for nothing else:
    `<platform>:<id>`, or for a plain row `row:<hash of id, author, time and text>`.
    """

    key: str
    id: str
    platform: Platform
    text: str
    author: str | None = None
    created_at: datetime | None = None  # in UTC
    revision: int = 0  # 0 for the original; higher for each later edit
    language: str | None = None
    url: str | None = None
    repost: bool = False


@dataclass(frozen=True, slots=True)
class RawDeletion:
    """The platform's word that a post (by key) or an account (by author) is gone."""

    platform: Platform
    scope: Literal["post", "author"]
    target: str
    at: datetime | None = None  # an account's later posts are not touched


@dataclass(frozen=True, slots=True)
class Reject:
    """A record that could not be read. The reason never quotes a post's text or author."""

    line: int
    reason: str


type Record = RawPost | RawDeletion | Reject


@dataclass(slots=True)
class Batch:
    """A stretch of a source. Once it is safe, reading may resume from `cursor`.

    A source may leave out posts that the filter would drop. It counts them in `seen` all the same.
    """

    records: list[Record] = field(default_factory=list)
    # Posts by hours since the epoch, or None if undated. Skipped posts are not among them.
    seen: Counter[int | None] = field(default_factory=Counter)
    # Posts passed over on purpose, by reason: "language", "opted out", "private", "empty" ...
    skipped: Counter[str] = field(default_factory=Counter)
    cursor: str | None = None


def hour_of(time: datetime | None) -> int | None:
    """The key of `Batch.seen` for a post's time."""
    return None if time is None else int(time.timestamp() // 3600)
