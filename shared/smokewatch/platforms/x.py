"""X: API v2 responses and stream lines, twarc2's flattened posts, v1.1 and compliance rows."""

from collections.abc import Mapping
from typing import Any

from smokewatch.platforms.base import (
    Parsed,
    author_deleted,
    parser,
    post,
    post_deleted,
    required,
    unescape,
)
from smokewatch.platforms.times import platform_time

# X is renaming "tweet" to "post" field by field, so both spellings are read.
V2_FIELDS = frozenset(
    [
        *("edit_history_tweet_ids", "edit_history_post_ids", "note_tweet", "note_post"),
        *("referenced_tweets", "referenced_posts", "public_metrics", "reply_settings", "__twarc"),
    ]
)
_ACCOUNT_GONE = ("user_delete", "user_suspend", "user_protect")


@parser("X payload")
def parse(payload: Any) -> list[Parsed]:
    """The records of one payload. A notice, such as `errors` or `limit` alone, has none."""
    if "data" in payload:
        data, includes = payload["data"], payload.get("includes") or {}
        included = {str(tweet.get("id")): tweet for tweet in _either(includes, "tweets") or ()}
        tweets = data if isinstance(data, list) else [data]
        return [record for tweet in tweets for record in _item(tweet, included)]
    if "id" in payload or "id_str" in payload or "delete" in payload:
        return _item(payload, {})
    return []


def link(id: str) -> str:
    return f"https://x.com/i/status/{id}"


def first_version(id: str, history: list[Any]) -> tuple[str, int]:
    """The original's id and this version's revision: every edit has an id of its own."""
    ids = [required(version) for version in history]
    return (ids[0], ids.index(id)) if id in ids else (id, 0)


def full_text(tweet: Mapping[str, Any]) -> str:
    """The uncut text, still escaped."""
    text: str = (
        (_either(tweet, "note_tweet") or {}).get("text")
        or (tweet.get("extended_tweet") or {}).get("full_text")
        or tweet.get("full_text")
        or tweet["text"]
    )
    return text


def _either(fields: Mapping[str, Any], name: str) -> Any:
    return fields.get(name) or fields.get(name.replace("tweet", "post"))


@parser("X post")
def _item(tweet: Mapping[str, Any], included: Mapping[str, Any]) -> list[Parsed]:
    if "text" not in tweet and "full_text" not in tweet:
        return _compliance(tweet)
    own_id = required(tweet.get("id_str") or tweet["id"])
    history = _either(tweet, "edit_history_tweet_ids") or (tweet.get("edit_history") or {}).get(
        "edit_tweet_ids", []
    )
    id, revision = first_version(own_id, history)
    original = _reposted(tweet, included)
    user = tweet.get("user") or tweet.get("author")
    if isinstance(user, dict):
        user = user.get("id_str") or user.get("id")
    text = full_text(original or tweet)
    return [
        post(
            "x",
            id,
            unescape(text),
            author=tweet.get("author_id") or user,
            created_at=platform_time(tweet.get("created_at")),
            revision=revision,
            language=tweet.get("lang"),
            url=link(own_id),
            repost=original is not None or text.startswith("RT @"),
        )
    ]


def _reposted(tweet: Mapping[str, Any], included: Mapping[str, Any]) -> Any:
    """The post that this one repeats, itself if that was not sent along, or None."""
    for reference in _either(tweet, "referenced_tweets") or ():
        if reference.get("type") in ("retweeted", "reposted"):
            return reference if "text" in reference else included.get(str(reference["id"]), tweet)
    return tweet.get("retweeted_status") or None


def _compliance(row: Mapping[str, Any]) -> list[Parsed]:
    if "delete" in row:
        gone = row["delete"].get("status") or _either(row["delete"], "tweet")
        return [post_deleted("x", gone.get("id_str") or gone["id"])] if gone else []
    for event in _ACCOUNT_GONE:
        if event in row:
            return [author_deleted("x", row[event]["user"]["id"])]
    if row["action"] != "delete" or row.get("reason") == "scrub_geo":
        return []
    # A batch job's rows look the same for posts and for users, and X gives no id to both.
    return [post_deleted("x", row["id"]), author_deleted("x", row["id"])]
