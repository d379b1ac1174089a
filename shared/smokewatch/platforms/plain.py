"""A plain post: a row of a table, or a JSON object with `text` and perhaps more."""

import hashlib
from collections.abc import Mapping
from datetime import date, time
from typing import Any

from smokewatch.platforms import reddit
from smokewatch.platforms.base import (
    Parsed,
    Skip,
    name_of,
    paragraphs,
    parser,
    post,
    reject,
    storable,
    unescape,
)
from smokewatch.platforms.columns import ColumnChoice, Columns, find_columns
from smokewatch.platforms.exports import origin_of
from smokewatch.platforms.times import AmbiguousDate, read_time
from smokewatch.records import RawDeletion

NO_TEXT = 'no "text" field'
_FALSE = (None, "no", "false", "0")


def parse(payload: Any) -> list[Parsed]:
    """The one record of an object that arrives by itself, as over Kafka or HTTP."""
    if not isinstance(payload, dict):
        return [reject("not a JSON object")]
    try:
        return parse_row(payload, find_columns(tuple(payload), ColumnChoice()))
    except AmbiguousDate:
        return [reject("the date could be day-first or month-first; write it as YYYY-MM-DD")]


@parser("post")
def parse_row(
    row: Mapping[str, Any], columns: Columns, day_first: bool | None = None, exact_ids: bool = False
) -> list[Parsed]:
    """The one record of a row. Raises `AmbiguousDate`, which only its whole column can settle."""
    if not columns.text:
        return [reject(NO_TEXT)]
    origin = origin_of(row, columns, exact_ids)
    text = text_of(row, columns)
    if origin.platform == "reddit" and text in reddit.REMOVED:
        return [
            Skip("removed"),
            *([RawDeletion("reddit", "post", origin.key)] if origin.key else []),
        ]
    author = _author(row.get(columns.author or ""))
    created_at = read_time(time_of(row, columns), day_first)
    # Spreadsheets round ids and files reuse row numbers, so an id alone tells no two rows apart.
    parts = (origin.id, author, created_at and created_at.isoformat(), text)
    digest = hashlib.sha256("\0".join(part or "" for part in parts).encode()).hexdigest()[:32]
    marked = name_of(str(row.get(columns.repost or "")).lower()) not in _FALSE
    return [
        post(
            origin.platform,
            origin.id or digest[:16],
            text,
            key=origin.key or f"row:{digest}",
            author=author,
            created_at=created_at,
            revision=origin.revision,
            language=row.get(columns.language or ""),
            url=origin.url,
            repost=marked or text.startswith("RT @"),
        )
    ]


def text_of(row: Mapping[str, Any], columns: Columns) -> str:
    """The row's whole text. Raises TypeError if a list or an object stands in its place."""
    cells = [_cell_text(row.get(name)) for name in columns.text]
    text = next((cell for cell in cells[:-1] if name_of(cell)), cells[-1])
    if len(cells) > 1 and not text:
        text = next(filter(None, cells), "")
    if columns.title and (title := _cell_text(row.get(columns.title))):
        text = reddit.remaining_text(title, text) or paragraphs(text or title)
    if columns.export == "twarc-csv":
        text = text.replace("\\n", "\n")
    return storable(unescape(text))


def time_of(row: Mapping[str, Any], columns: Columns) -> object:
    """The row's time as written, with the time of day if that has a column of its own."""
    value, clock = row.get(columns.time or ""), row.get(columns.clock or "")
    if isinstance(clock, time) or (isinstance(clock, str) and ":" in clock[:3]):
        day = value.isoformat().removesuffix("T00:00:00") if isinstance(value, date) else value
        if isinstance(day, str) and day.strip() and ":" not in day:
            return f"{day.strip()} {clock}"
    return value


def _cell_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, dict | list):
        raise TypeError("not text")
    return name_of(cell) or ""


def _author(cell: object) -> str | None:
    if isinstance(cell, dict):
        names = ("id_str", "id", "did", "username", "screen_name", "handle", "name")
        return next(filter(None, (name_of(cell.get(name)) for name in names)), None)
    return name_of(cell)
