"""Invented posts in the services' shapes."""

from datetime import timedelta

from smokewatch.work import utc_now

BEGAN = utc_now().replace(microsecond=0) - timedelta(days=3)


def at(seconds):
    return BEGAN + timedelta(seconds=seconds)


def skeet(seconds, text=None, *, rkey=None, operation="create", did="did:plc:ann", langs=("en",)):
    commit = {
        "operation": operation,
        "collection": "app.bsky.feed.post",
        "rkey": rkey or f"r{seconds}",
    }
    if operation != "delete":
        commit["record"] = {"text": text or f"vape {seconds}.", "langs": list(langs)}
    time_us = round(at(seconds).timestamp() * 1e6)
    return {"did": did, "time_us": time_us, "kind": "commit", "commit": commit}


def tweet(id_, text=None, includes=None, **fields):
    data = {
        "id": str(id_),
        "text": text or f"vape {id_}.",
        "author_id": "77",
        "lang": "en",
        "created_at": utc_now().isoformat(),
        "edit_history_tweet_ids": [str(id_)],
    }
    # A rule without a tag ends the stream if tweepy is left to parse it.
    return {"data": data | fields, "includes": includes or {}, "matching_rules": [{"id": 1}]}


def toot(id_, text=None, account=None, **fields):
    return {
        "id": str(id_),
        "created_at": utc_now().isoformat(),
        "visibility": "public",
        "language": "en",
        "content": f"<p>{text or f'vape {id_}.'}</p>",
        "account": {"acct": "ann@example.org", "indexable": True} | (account or {}),
    } | fields


def forum_post(id_, text=None, ago=timedelta(), **fields):
    time = (utc_now() - ago).isoformat()
    return {
        "id": id_,
        "username": "ann",
        "raw": text or f"vape {id_}.",
        "created_at": time,
        "updated_at": time,
        "post_type": 1,
        "post_number": 2,
        "version": 1,
    } | fields
