"""Mastodon: statuses from the REST API, and streaming events."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from smokewatch.platforms.base import (
    Parsed,
    Skip,
    paragraphs,
    parser,
    post,
    post_deleted,
    required,
)
from smokewatch.platforms.markup import html_to_text
from smokewatch.platforms.payloads import decode_json
from smokewatch.platforms.times import platform_time, revision_at
from smokewatch.records import RawPost, Reject

_OPT_OUT_TAG = re.compile(r"#no(?:bots?|index|search|archive)\b", re.IGNORECASE)


@parser("Mastodon payload")
def parse(payload: Any) -> list[Parsed]:
    """The record of a status, or of a streaming event given as `{"event", "payload"}`.

    Posts are keyed by the server's own id, since a `delete` event carries nothing else.
    """
    if "event" not in payload:
        return [_status(payload)]
    if payload["event"] == "delete":
        return [post_deleted("mastodon", payload["payload"])]
    if payload["event"] not in ("update", "status.update"):
        return []
    status = payload["payload"]
    if isinstance(status, str | bytes):
        status = decode_json(status)
    if isinstance(status, Reject):
        return [status]
    return [_status(status, edited=payload["event"] == "status.update")]


def _status(status: Mapping[str, Any], edited: bool = False) -> Parsed:
    shown = status.get("reblog") or status
    if any(each.get("visibility", "public") != "public" for each in (status, shown)):
        return Skip("private")
    edited_at = platform_time(status.get("edited_at"))
    parsed = post(
        "mastodon",
        required(status["id"]),
        paragraphs(shown.get("spoiler_text"), html_to_text(shown["content"])),
        author=_address(status["account"]),
        created_at=platform_time(status.get("created_at")),
        revision=revision_at(edited_at) if edited or edited_at else 0,
        language=shown.get("language"),
        url=shown.get("url") or shown.get("uri"),
        repost=shown is not status,
    )
    if _opted_out(status["account"]) or (shown is not status and _opted_out(shown["account"])):
        return Skip("opted out", parsed if isinstance(parsed, RawPost) else None)
    return parsed


def _opted_out(account: Mapping[str, Any]) -> bool:
    return bool(
        account.get("noindex")
        or account.get("indexable") is False
        or account.get("discoverable") is False
        or _OPT_OUT_TAG.search(html_to_text(account.get("note") or ""))
    )


def _address(account: Mapping[str, Any]) -> str:
    """`name@server`. A server leaves its own name off its own accounts."""
    name = required(account.get("acct") or account.get("username") or account["id"])
    server = urlsplit(account.get("url") or "").hostname
    return name if "@" in name or not server else f"{name}@{server}"
