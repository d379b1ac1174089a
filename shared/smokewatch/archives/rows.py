"""Any table as rows with all their columns, for files of labels."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from smokewatch.archives.archive import find_archives
from smokewatch.archives.formats import Reading
from smokewatch.archives.options import ReadOptions
from smokewatch.archives.scan import items
from smokewatch.platforms.base import name_of
from smokewatch.platforms.columns import find_columns, normalise
from smokewatch.platforms.plain import text_of
from smokewatch.records import MAX_TEXT_CHARS, Reject

type Row = tuple[int, dict[str, object]]


def read_rows(argument: str, options: ReadOptions | None = None) -> Iterator[Row | Reject]:
    """Each row and its line. Names are in snake case; "text" and "id" are absent where blank."""
    options = options or ReadOptions()
    for archive in find_archives([argument]):
        line = 0
        with archive.explaining(), closing(Reading(archive.input, options, False)) as reading:
            for chunk in reading:
                for line, value, _ in items(chunk):
                    yield value if isinstance(value, Reject) else _row(line, value, options)
            if reading.fault:
                yield Reject(line + 1, reading.fault)


def _row(line: int, cells: dict[str, Any], options: ReadOptions) -> Row | Reject:
    columns = find_columns(tuple(cells), options.columns)
    try:
        text = text_of(cells, columns) if columns.text else None
    except TypeError:
        return Reject(line, "the text is a list or an object")
    if text and len(text) > MAX_TEXT_CHARS:
        return Reject(line, f"the text is longer than {MAX_TEXT_CHARS:,} characters")
    row: dict[str, object] = {
        normalise(name): cell.strip() if isinstance(cell, str) else cell
        for name, cell in cells.items()
    }
    for name, value in (("text", text), ("id", name_of(cells.get(columns.id or "")))):
        row.pop(name, None)
        if value:
            row[name] = value
    return line, row
