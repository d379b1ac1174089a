"""The door that every source's records pass: each platform's policy is applied here."""

from collections.abc import Iterable
from dataclasses import dataclass

from smokewatch.events import Deletion, Post
from smokewatch.records import RawDeletion, RawPost, Record
from smokewatch.work import Context


@dataclass(frozen=True)
class Source:
    name: str
    live: bool
    unfiltered: bool = False  # every post is classified, as a forum's moderator wants
    private: bool = False  # only moderators may read its posts
    prefiltered: bool = False  # a live source collected by keyword, so with no denominator


def admit(records: Iterable[Record], source: Source, context: Context) -> list[Post | Deletion]:
    """Turn records into events. No author's name goes further than this."""
    pseudonyms, now = context.store.pseudonyms(), context.now()
    keep_authors = context.settings.privacy.keep_authors
    events: list[Post | Deletion] = []
    for record in records:
        if isinstance(record, RawPost):
            author = tag = None
            if record.author and record.platform in keep_authors:
                author = pseudonyms.of(record.platform, record.author)
            elif record.author and record.created_at:
                tag = pseudonyms.tag(record.author, record.created_at.date())
            events.append(
                Post(
                    key=record.key,
                    id=record.id,
                    revision=record.revision,
                    source=source.name,
                    platform=record.platform,
                    text=record.text,
                    author=author,
                    author_tag=tag,
                    created_at=record.created_at,
                    received_at=now,
                    url=record.url,
                    repost=record.repost,
                    live=source.live,
                    private=source.private or record.platform == "discourse",
                    unfiltered=source.unfiltered,
                )
            )
        elif isinstance(record, RawDeletion):
            target = record.target
            if record.scope == "author":
                target = pseudonyms.of(record.platform, target)
            at = record.at or now
            events.append(Deletion(scope=record.scope, target=target, at=at, live=source.live))
    return events
