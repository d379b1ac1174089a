"""Bluesky: Jetstream events, in the v1 and the v2 shape."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from smokewatch.platforms.base import Parsed, author_deleted, parser, post, post_deleted, required
from smokewatch.platforms.times import platform_time, revision_at

POSTS = "app.bsky.feed.post"
# An account in these states is only behind, or over a limit; it has withdrawn nothing.
_STILL_PUBLIC = ("desynchronized", "throttled")


@parser("Jetstream event")
def parse(payload: Any) -> list[Parsed]:
    """The record of one event. Likes, follows and notices have none."""
    event = payload.get("payload") or payload
    if account := event.get("account"):
        if account["active"] or account.get("status") in _STILL_PUBLIC:
            return []
        return [author_deleted("bluesky", account.get("did") or event["did"], _time(event))]
    commit = event.get("commit") or event
    return [_commit(event, commit)] if commit.get("collection") == POSTS else []


def _time(event: Mapping[str, Any]) -> datetime | None:
    """The server's, since a client may claim any `createdAt`."""
    return platform_time(event.get("time_us") or event.get("time"))


def _commit(event: Mapping[str, Any], commit: Mapping[str, Any]) -> Parsed:
    did, rkey = required(event["did"]), required(commit["rkey"])
    uri = f"at://{did}/{POSTS}/{rkey}"
    if commit["operation"] == "delete":
        return post_deleted("bluesky", uri)
    record = commit["record"]
    time = _time(event)
    revision = 0
    if commit["operation"] == "update":
        revision = revision_at(time)
        claimed = platform_time(record.get("createdAt"))
        time = min(time, claimed) if time and claimed else time
    return post(
        "bluesky",
        uri,
        record.get("text") or "",
        author=did,
        created_at=time,
        revision=revision,
        language=record.get("langs"),
        url=f"https://bsky.app/profile/{did}/post/{rkey}",
    )
