"""Rows that a tool exported from a platform: they keep its policy and, if they can, its keys."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from smokewatch.platforms import reddit, x
from smokewatch.platforms.base import key_of, name_of
from smokewatch.platforms.columns import Columns
from smokewatch.records import Platform

_TWEET_LINK = re.compile(r"https?://(?:\w+\.)?(?:twitter|x)\.com/[\w/]+/status(?:es)?/([0-9]+)")
_REDDIT_LINK = re.compile(r"(?:https?://(?:\w+\.)?reddit\.com)?/r/\w+/comments/")
_REDDIT_ID = re.compile(r"t[13]_[0-9a-z]+|(?=.*[a-z])[0-9a-z]{2,10}")
_SCIENTIFIC = re.compile(r"[0-9](?:[.,][0-9]+)?[eE]\+?1[0-9]")
_SPREADSHEET_DIGITS = 15  # a spreadsheet turns every later digit into a zero
_SHORTEST_TWEET_ID = 9  # since 2008; a shorter number is likelier a row's


class Origin(NamedTuple):
    """Where a row came from. Without a key, its id cannot be trusted to be unique."""

    platform: Platform
    id: str | None
    key: str | None = None
    revision: int = 0
    url: str | None = None


def origin_of(row: Mapping[str, Any], columns: Columns, exact_ids: bool) -> Origin:
    id = name_of(row.get(columns.id or ""))
    url = name_of(row.get(columns.url or ""))
    if columns.export == "discourse":  # its keys hold the forum's address, which a row lacks
        return Origin("discourse", id, url=url)
    if columns.export == "reddit" or (url and not columns.export and _REDDIT_LINK.match(url)):
        is_comment = not any(row.get(name or "") for name in _titles(columns))
        key = reddit.key(id, is_comment) if id and _REDDIT_ID.fullmatch(id) else None
        link = f"https://www.reddit.com{url}" if url and url.startswith("/") else url
        return Origin("reddit", id, key, url=link)
    linked = _TWEET_LINK.match(url) if url else None
    long_id = id is not None and (_is_long(id) or bool(_SCIENTIFIC.fullmatch(id)))
    if not (columns.export or linked or (columns.names_tweets and long_id)):
        return Origin("plain", id, url=url)
    # A link may be to a post that this one only cites, so it mends an id and never replaces one.
    if id and linked and _rounds_to(linked[1], id):
        id, exact_ids = linked[1], True
    shortest = _SHORTEST_TWEET_ID if columns.export in (None, "x") else 1
    if not (id and id.isdigit() and len(id) >= shortest and (exact_ids or not _ends_flat(id))):
        return Origin("x", id, url=url if linked else None)
    history = re.findall(r"[0-9]{1,20}", str(row.get(columns.edit_history or "")))
    first, revision = x.first_version(id, history)
    return Origin("x", first, key_of("x", first), revision, x.link(id))


def are_exact(ids: Iterable[object]) -> bool:
    """Whether a column escaped rounding. By chance, a few real ids in a thousand end in zeros."""
    long = [id for id in map(name_of, ids) if id and _is_long(id)]
    return sum(map(_ends_flat, long)) * 20 <= len(long)


def _titles(columns: Columns) -> list[str | None]:
    return [columns.title, *(name for name in columns.text if name.strip().lower() == "title")]


def _is_long(id: str) -> bool:
    return id.isdigit() and len(id) > _SPREADSHEET_DIGITS


def _ends_flat(id: str) -> bool:
    return _is_long(id) and not id[_SPREADSHEET_DIGITS:].strip("0")


def _rounds_to(exact: str, id: str) -> bool:
    if _SCIENTIFIC.fullmatch(id):
        digits = len(id.lower().partition("e")[0]) - 2
        return (
            f"{float(exact):.{max(digits, 0)}e}"
            == f"{float(id.replace(',', '.')):.{max(digits, 0)}e}"
        )
    return _ends_flat(id) and len(exact) == len(id) and abs(int(exact) - int(id)) < 10**4
