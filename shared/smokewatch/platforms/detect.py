"""Telling by its content which platform an archived JSON record came from."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from smokewatch.platforms import bluesky, discourse, mastodon, reddit, x
from smokewatch.platforms.base import Parsed

type Parser = Callable[[Any], list[Parsed]]

_WRAPPERS = ("data", "posts", "tweets", "statuses", "results", "items", "records", "messages")
_X_NOTICES = frozenset(
    ["errors", "meta", "__twarc", "delete", "limit", "scrub_geo", "status_withheld", "warning"]
)


def parser_for(record: Mapping[str, Any]) -> Parser | None:
    """The platform's parser, or None for a plain post."""
    keys = record.keys()
    if "did" in keys and "kind" in keys and "text" not in keys:
        return bluesky.parse
    if "payload" in keys and "text" not in keys:
        if "event" in keys:
            return mastodon.parse
        if "$type" in keys:
            return bluesky.parse
    if "created_utc" in keys and "id" in keys and ("subreddit" in keys or "link_id" in keys):
        return reddit.parse if "body" in keys or "selftext" in keys else None
    if "data" in keys and record.get("kind") in ("Listing", "t1", "t3"):
        return reddit.parse
    if "content" in keys and isinstance(record.get("account"), dict):
        return mastodon.parse
    if "latest_posts" in keys or _is_forum_post(record) or _is_forum_post(record.get("post")):
        return discourse.parse
    return x.parse if _is_from_x(record) else None


def unwrap(value: Any) -> Iterator[tuple[Any, Parser | None]]:
    """Each record in a value, which may be a list of them or hold one as `{"posts": [...]}`."""
    inner = value
    if isinstance(value, dict):
        if parse := parser_for(value):
            yield value, parse
            return
        if "text" not in value and "id" not in value:
            inner = next((value[key] for key in _WRAPPERS if _is_records(value.get(key))), None)
    if _is_records(inner):
        for item in inner:
            yield from unwrap(item)
    else:
        yield value, None


def _is_records(value: object) -> bool:
    return isinstance(value, list) and (not value or isinstance(value[0], dict))


def _is_forum_post(value: object) -> bool:
    return (
        isinstance(value, dict) and "post_number" in value and ("raw" in value or "cooked" in value)
    )


def _is_from_x(record: Mapping[str, Any]) -> bool:
    keys = record.keys()
    if "text" in keys or "full_text" in keys:
        if "id_str" in keys:
            return isinstance(record.get("user"), dict)
        if "author_id" in keys and (
            "conversation_id" in keys or isinstance(record.get("author"), dict)
        ):
            return isinstance(record.get("id"), str) and record["id"].isdigit()
        # A flat table that was saved as JSON has these names too, but strings under them.
        return "id" in keys and any(
            isinstance(record[key], dict | list) for key in keys & x.V2_FIELDS
        )
    if "data" not in keys:
        return (bool(keys) and keys <= _X_NOTICES) or keys >= {"id", "action", "reason"}
    data = record["data"]
    if not keys.isdisjoint(["includes", "matching_rules", "__twarc"]):
        return True
    first = data[0] if isinstance(data, list) and data else data
    if not isinstance(first, dict):
        return False
    paged = isinstance(record.get("meta"), dict) and "result_count" in record["meta"]
    return paged or first is data or _is_from_x(first)
