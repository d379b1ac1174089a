"""Discourse: webhook bodies, and posts from its API."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from smokewatch.platforms.base import (
    Parsed,
    Skip,
    author_deleted,
    key_of,
    paragraphs,
    parser,
    post,
    post_deleted,
    required,
)
from smokewatch.platforms.markup import html_to_text
from smokewatch.platforms.times import platform_time, revision_at

_REGULAR_POST = 1  # the other types are staff whispers and notes of moderators' actions


@parser("Discourse payload")
def parse(payload: Any, event: str | None = None, site: str | None = None) -> list[Parsed]:
    """The records of a webhook body, a `/posts.json` page or a bare post.

    `event` is the `X-Discourse-Event` header. `site` is the forum's address: it makes the links,
    and keeps the keys of two forums apart.
    """
    if "latest_posts" in payload:
        return [record for item in payload["latest_posts"] for record in parse(item, None, site)]
    if event == "user_destroyed":
        return [author_deleted("discourse", payload["user"]["username"])]
    item = payload.get("post", payload)
    if item is payload and "raw" not in item and "cooked" not in item:
        return []  # a ping, or news of a topic or a user
    return [_post(item, event, (site or "").rstrip("/"))]


def _post(item: Mapping[str, Any], event: str | None, site: str) -> Parsed:
    id = required(item["id"])
    address = urlsplit(site)
    unique_id = f"{address.netloc}{address.path}/{id}" if site else id
    if event == "post_destroyed" or item.get("deleted_at") or item.get("user_deleted"):
        return post_deleted("discourse", unique_id)
    if (
        item.get("topic_archetype") == "private_message"
        or item.get("post_type", _REGULAR_POST) != _REGULAR_POST
    ):
        return Skip("private")
    body = item["raw"] if item.get("raw") is not None else html_to_text(item["cooked"])
    # An edit within the grace period leaves `version` at 1, so revisions go by time.
    edited = event == "post_edited" or (item.get("version") or 1) > 1
    version = item.get("version") or 0
    return post(
        "discourse",
        id,
        paragraphs(item.get("topic_title") if item.get("post_number") == 1 else None, body),
        key=key_of("discourse", unique_id),
        author=item.get("username"),
        created_at=platform_time(item.get("created_at")),
        revision=revision_at(platform_time(item.get("updated_at"))) + version if edited else 0,
        url=f"{site}/p/{id}" if site else None,
    )
