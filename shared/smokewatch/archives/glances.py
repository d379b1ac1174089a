"""For each common shape of record, the cheapest look at its text, time and language."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Required, TypedDict

import msgspec

from smokewatch.archives.chunk import Chunk
from smokewatch.archives.options import ReadOptions
from smokewatch.platforms import bluesky, decode_json, reddit, x
from smokewatch.platforms.columns import Columns, find_columns
from smokewatch.platforms.detect import parser_for
from smokewatch.platforms.payloads import MAX_RECORD_BYTES
from smokewatch.records import Reject

_SAMPLED = 4
_SHORTEST_TEXT = 10  # anything shorter could be a placeholder, such as "[removed]" or "NULL"


@dataclass(slots=True)
class Glance:
    """Parallel lists. A blank text sends its record to the parser; a place left out holds none."""

    places: Sequence[int]
    texts: Sequence[str]
    times: Sequence[Any]
    languages: Sequence[Any] | None = None
    escaped: bool = True
    plain: bool = False


def glance_at(chunk: Chunk, options: ReadOptions) -> Glance | None:
    """A glance that suits the chunk's first records, if there is one."""
    if chunk.header is not None:
        return _table(chunk, chunk.header, find_columns(chunk.header, options.columns))
    records = chunk.records
    if max(map(len, records)) > MAX_RECORD_BYTES // 32:
        return None
    step = len(records) // _SAMPLED + 1
    samples = [value for value in map(decode_json, records[::step]) if isinstance(value, dict)]
    parsers = {parser_for(sample) for sample in samples}
    if parsers == {None}:
        names = tuple({name: None for sample in samples for name in sample})
        return _objects(records, names, find_columns(names, options.columns))
    look = next((_BY_PARSER[parse] for parse in _BY_PARSER if parse in parsers), None)
    return look(records) if look else None


def _decode_each(
    decoder: msgspec.json.Decoder[Any], records: Sequence[bytes], odd: Any
) -> list[Any]:
    """The records decoded, with `odd` in place of each that has another shape."""
    decoded: list[Any] = []
    rest = iter(records)
    while True:
        try:
            decoded.extend(map(decoder.decode, rest))
        except msgspec.DecodeError, UnicodeError, RecursionError:
            decoded.append(odd)
        else:
            return decoded


def _is_simple(columns: Columns) -> bool:
    return bool(columns.text) and not (columns.clock or columns.export == "twarc-csv")


def _plain(count: int, columns: Columns, column: Callable[[str], Sequence[Any]]) -> Glance:
    texts = column(columns.text[0])
    if len(columns.text) > 1 or columns.title or columns.export or columns.url:
        texts = [
            text if len(text) >= _SHORTEST_TEXT and text[0] not in "[ " else "" for text in texts
        ]
    if columns.title:
        texts = [
            f"{title.strip()}\n\n{text.strip()}" if text.strip() and "[" not in title else ""
            for title, text in zip(column(columns.title), texts, strict=True)
        ]
    return Glance(
        range(count),
        texts,
        column(columns.time) if columns.time else [None] * count,
        column(columns.language) if columns.language else None,
        plain=True,
    )


def _table(chunk: Chunk, header: tuple[str, ...], columns: Columns) -> Glance | None:
    if not _is_simple(columns) or columns.edit_history:
        return None
    blank = [""] * len(header)
    rows = [blank if isinstance(row, Reject) else row for row in chunk.records]

    def column(name: str) -> Sequence[Any]:
        place = header.index(name)
        cells = [row[place] for row in rows]
        if name == columns.time or set(map(type, cells)) == {str}:
            return cells
        if name == columns.language:
            return [
                tuple(map(str, cell)) if isinstance(cell, list) else str(cell) for cell in cells
            ]
        return [cell if isinstance(cell, str) else "" for cell in cells]

    return _plain(len(rows), columns, column)


def _objects(records: Sequence[bytes], names: tuple[str, ...], columns: Columns) -> Glance | None:
    if not _is_simple(columns) or columns.edit_history or not all(map(_is_field_name, names)):
        return None
    decoder, odd = _object_decoder(names, columns)
    objects = _decode_each(decoder, records, odd)
    return _plain(
        len(objects), columns, lambda name: list(map(attrgetter(f"f{names.index(name)}"), objects))
    )


def _is_field_name(name: str) -> bool:
    return name.isprintable() and '"' not in name and "\\" not in name


@functools.lru_cache(maxsize=32)
def _object_decoder(names: tuple[str, ...], columns: Columns) -> tuple[Any, Any]:
    """Takes only objects with these keys, since another key could change what the columns are."""
    kinds: dict[str | None, Any] = {
        columns.language: str | None,
        columns.time: str | int | float | None,
        columns.title: str,
        columns.text[0]: str,
    }
    fields = [
        (f"f{place}", kinds[name]) if name in kinds else (f"f{place}", msgspec.Raw, msgspec.Raw())
        for place, name in enumerate(names)
    ]
    shape = msgspec.defstruct(
        "Row",
        fields,
        rename={f"f{place}": name for place, name in enumerate(names)},
        kw_only=True,
        forbid_unknown_fields=True,
        gc=False,
    )
    return msgspec.json.Decoder(shape), shape(**{name: "" for name, *_ in fields})


class _RedditMeta(msgspec.Struct, gc=False):
    was_deleted_later: bool = False


class _RedditItem(msgspec.Struct, gc=False):
    id: str
    subreddit: str
    created_utc: int | float | str
    body: str = ""
    title: str = ""
    selftext: str | None = None
    edited: bool | float | None = False
    meta: _RedditMeta | None = msgspec.field(default=None, name="_meta")


_REDDIT = msgspec.json.Decoder(_RedditItem)


def _reddit(records: Sequence[bytes]) -> Glance:
    items = _decode_each(_REDDIT, records, _RedditItem("", "", 0))
    # An edit or a removal matters whatever its text: it may take back a stored post.
    texts = [
        ""
        if item.edited or item.body in reddit.REMOVED or (item.meta and item.meta.was_deleted_later)
        else item.body
        if item.selftext is None and not item.title
        else reddit.remaining_text(item.title, item.body or item.selftext)
        for item in items
    ]
    times = [item.created_utc for item in items]
    if str in set(map(type, times)):  # as in the dumps of some years
        times = [
            int(t) if isinstance(t, str) and len(t) == 10 and t.isdecimal() else t for t in times
        ]
    return Glance(range(len(items)), texts, times)


class _SkyRecord(msgspec.Struct, gc=False):
    text: str = ""
    langs: tuple[str, ...] | None = None


class _SkyCommit(msgspec.Struct, gc=False):
    operation: str
    collection: str
    rkey: str
    record: _SkyRecord = msgspec.field(default_factory=_SkyRecord)


class _SkyEvent(msgspec.Struct, gc=False):
    did: str
    kind: str
    time_us: int
    commit: _SkyCommit


_JETSTREAM = msgspec.json.Decoder(_SkyEvent)


def _jetstream(records: Sequence[bytes]) -> Glance:
    odd = _SkyEvent("", "", 0, _SkyCommit("", bluesky.POSTS, ""))
    events = _decode_each(_JETSTREAM, records, odd)
    places = [at for at, event in enumerate(events) if event.commit.collection == bluesky.POSTS]
    commits = [events[place].commit for place in places]
    return Glance(
        places,
        [commit.record.text if commit.operation == "create" else "" for commit in commits],
        [events[place].time_us // 10**6 for place in places],
        [commit.record.langs for commit in commits],
        escaped=False,
    )


class _LongText(TypedDict, total=False):
    full_text: str


class _TweetText(TypedDict, total=False):
    text: str
    full_text: str
    extended_tweet: _LongText
    note_tweet: None
    note_post: None


class _OldTweet(_TweetText, total=False):
    """A v1.1 tweet, the shape of the sampled stream's archives. Newer ones come by keyword."""

    id_str: Required[str]
    user: Required[_LongText]  # any object will do
    created_at: str
    lang: str | None
    retweeted_status: _TweetText
    edit_history: None
    edit_history_tweet_ids: None


_OLD_TWEET = msgspec.json.Decoder(_OldTweet)


def _old_tweets(records: Sequence[bytes]) -> Glance:
    tweets = _decode_each(_OLD_TWEET, records, {})
    return Glance(
        range(len(tweets)),
        [x.full_text({"text": ""} | (tweet.get("retweeted_status") or tweet)) for tweet in tweets],
        [tweet.get("created_at") for tweet in tweets],
        [tweet.get("lang") for tweet in tweets],
    )


_BY_PARSER: dict[Any, Callable[[Sequence[bytes]], Glance]] = {
    reddit.parse: _reddit,
    bluesky.parse: _jetstream,
    x.parse: _old_tweets,
}
