"""Reddit: comments and submissions, from the dumps and from API listings."""

from collections.abc import Mapping
from typing import Any

from smokewatch.platforms.base import (
    Parsed,
    Skip,
    key_of,
    paragraphs,
    parser,
    post,
    required,
    unescape,
)
from smokewatch.platforms.times import platform_time, revision_at
from smokewatch.records import RawDeletion

REMOVED = frozenset(["[removed]", "[deleted]", "[ Removed by Reddit ]", "[deleted by user]"])


@parser("Reddit record")
def parse(payload: Any) -> list[Parsed]:
    """The records of a comment, a submission or a listing of them."""
    kind = payload.get("kind")
    if kind == "Listing":
        return [record for child in payload["data"]["children"] for record in parse(child)]
    if kind is not None and "data" in payload:
        return _item(payload["data"]) if kind in ("t1", "t3") else []
    return _item(payload)


def key(id: str, is_comment: bool) -> str:
    """Comments and submissions are numbered apart, so the key holds the kind."""
    return key_of("reddit", id if "_" in id else f"{'t1' if is_comment else 't3'}_{id}")


def remaining_text(title: str | None, body: str | None) -> str:
    """A submission's title stays public when its body is removed."""
    return paragraphs(*(part for part in (title, body) if part not in REMOVED))


def _item(item: Mapping[str, Any]) -> list[Parsed]:
    id, title = required(item["id"]), item.get("title")
    body = item.get("body") or item.get("selftext")
    text = remaining_text(title, body)
    post_key = key(id, is_comment=title is None)
    if (item.get("_meta") or {}).get("was_deleted_later") or (not text and (title or body)):
        return [Skip("removed"), RawDeletion("reddit", "post", post_key)]
    edited = item.get("edited")
    parsed = post(
        "reddit",
        id,
        unescape(text),
        key=post_key,
        author=item.get("author"),
        created_at=platform_time(item.get("created_utc")),
        revision=revision_at(platform_time(edited)) if edited else 0,
        url=_link(item, id),
    )
    return [parsed]


def _link(item: Mapping[str, Any], id: str) -> str | None:
    if path := item.get("permalink"):
        return f"https://www.reddit.com{path}" if path.startswith("/") else str(path)
    if thread := item.get("link_id"):
        return f"https://www.reddit.com/comments/{thread.removeprefix('t3_')}/_/{id}/"
    return f"https://www.reddit.com/comments/{id}/" if "title" in item else None
