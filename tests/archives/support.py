"""Invented payloads in each platform's shape, and short ways to read a file."""

import json
from collections import Counter
from datetime import UTC, datetime

from smokewatch.archives import ReadOptions, find_archives
from smokewatch.records import Batch, RawPost, Reject

TWEET_ID = "1768577712345678901"
WHEN = datetime(2024, 3, 15, 10, 30, tzinfo=UTC)
ISO = "2024-03-15T10:30:00.000Z"
UNIX = 1710498600


def tweet(text="my vape", **fields):
    usual = {"id": TWEET_ID, "author_id": "77", "created_at": ISO, "lang": "en"}
    return usual | {"text": text, "edit_history_tweet_ids": [fields.get("id", TWEET_ID)]} | fields


def old_tweet(text="my vape", **fields):
    usual = {"id_str": TWEET_ID, "created_at": "Fri Mar 15 10:30:00 +0000 2024", "lang": "en"}
    return usual | {"text": text, "user": {"id_str": "77", "screen_name": "ann"}} | fields


def skeet(text="my vape", operation="create", collection="app.bsky.feed.post", **record):
    commit = {"operation": operation, "collection": collection, "rkey": "3k"}
    if operation != "delete":
        commit["record"] = {"text": text, "createdAt": "2020-01-01T00:00:00Z"} | record
    return {"did": "did:plc:ann", "time_us": UNIX * 10**6, "kind": "commit", "commit": commit}


def toot(content="<p>my vape</p>", account=None, **fields):
    usual = {"id": "111", "created_at": ISO, "visibility": "public", "content": content}
    who = {"id": "5", "acct": "ann", "url": "https://toots.example/@ann", "indexable": True}
    return usual | {"account": who | (account or {})} | fields


def comment(body="my vape", **fields):
    usual = {"id": "k1a", "author": "ann", "subreddit": "quit", "link_id": "t3_j9"}
    return usual | {"body": body, "created_utc": UNIX, "edited": False} | fields


def forum_post(raw="my vape", **fields):
    usual = {"id": 9, "username": "ann", "created_at": ISO, "updated_at": ISO, "post_number": 2}
    return usual | {"raw": raw, "post_type": 1, "topic_archetype": "regular", "version": 1} | fields


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def save(folder, content, name="posts"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def batches(path, lexicon=None, cursor=None, workers=1, **options):
    (archive,) = find_archives([str(path)])
    return list(archive.batches(ReadOptions(**options), lexicon, cursor, workers))


def joined(parts):
    return Batch(
        [record for part in parts for record in part.records],
        sum((part.seen for part in parts), Counter()),
        sum((part.skipped for part in parts), Counter()),
    )


def read(path, *arguments, **options):
    return joined(batches(path, *arguments, **options))


def outline(path, **options):
    """Each post's text, and each reject's line."""
    return [
        record.text if isinstance(record, RawPost) else record.line
        for record in read(path, **options).records
        if isinstance(record, RawPost | Reject)
    ]
