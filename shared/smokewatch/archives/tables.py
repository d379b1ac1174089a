"""What all tables share: finding the header, and fitting rows to it."""

from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any

from smokewatch.archives.chunk import Chunk
from smokewatch.errors import UserError
from smokewatch.platforms.columns import ColumnChoice, Columns, find_columns
from smokewatch.records import Reject

HEADER_SEARCH_ROWS = 50


class NoHeader(UserError):
    """No row names a column of text."""

    def __init__(self, choice: ColumnChoice) -> None:
        super().__init__(
            f'There is no column "{choice.text_column}". Check --text-column.'
            if choice.text_column is not None
            else 'No column of text was found. Call it "text", or name it with --text-column.'
        )


def header_of(cells: Iterable[object]) -> tuple[str, ...]:
    """The cells as names. A repeated name is kept only the first time."""
    names: dict[str, None] = {}
    for place, cell in enumerate(cells):
        name = "" if cell is None else str(cell).strip()
        names[name if name and name not in names else f"column {place + 1}"] = None
    return tuple(names)


def rank(cells: Sequence[object], choice: ColumnChoice, needs_text: bool) -> tuple[int, int] | None:
    """How much a row looks like the header, or None if it cannot be."""
    columns = find_columns(header_of(cells), choice)
    return columns.rank if columns.text or (columns.id and not needs_text) else None


def find_header(
    rows: Sequence[Sequence[object]], choice: ColumnChoice, needs_text: bool
) -> int | None:
    """The likeliest row, since a title such as "Tweets" above it may name a column too."""
    ranks = {
        place: found for place, row in enumerate(rows) if (found := rank(row, choice, needs_text))
    }
    return max(ranks, key=ranks.__getitem__, default=None)


def check_choice(columns: Columns, choice: ColumnChoice) -> None:
    """A column that the user named must exist: a typing mistake would lose its values."""
    for flag, chosen, found in (
        ("--text-column", choice.text_column, columns.text),
        ("--id-column", choice.id_column, columns.id),
        ("--author-column", choice.author_column, columns.author),
        ("--time-column", choice.time_column, columns.time),
    ):
        if chosen is not None and not found:
            raise UserError(f'There is no column "{chosen}". Check {flag}.')


class Table:
    """Fits the rows under a header to it."""

    def __init__(self, header: Sequence[object], choice: ColumnChoice) -> None:
        self._written = list(header)
        self._header = header_of(header)
        columns = find_columns(self._header, choice)
        check_choice(columns, choice)
        self._text = max(map(self._header.index, columns.text), default=0)

    def chunks(self, lines: Sequence[int], rows: Sequence[Any]) -> Iterator[Chunk]:
        """Each row is a list of cells, or a `Reject`."""
        if not self._are_regular(rows):
            kept = [(line, row) for line, row in zip(lines, rows, strict=True) if self._holds(row)]
            lines, rows = [line for line, _ in kept], [self._fit(*each) for each in kept]
        return Chunk(rows, lines, self._header).split()

    def _are_regular(self, rows: Sequence[Any]) -> bool:
        """The usual case, checked in bulk."""
        try:
            texts = map(str.strip, map(itemgetter(self._text), rows))
            even = set(map(len, rows)) == {len(self._header)}
            return even and all(texts) and self._written not in rows
        except TypeError:
            return False

    def _holds(self, row: list[Any] | Reject) -> bool:
        """Not a blank row, the header again as in files joined end to end, or a code fence."""
        return isinstance(row, Reject) or not (_is_blank(row) or row in (self._written, ["```"]))

    def _fit(self, line: int, row: list[Any] | Reject) -> list[Any] | Reject:
        width = len(self._header)
        if isinstance(row, Reject) or len(row) == width:
            return row
        if len(row) > self._text and _is_blank(row[width:]):
            return row[:width] + [""] * (width - len(row))
        hint = "; a text that holds the separator needs quotes" if len(row) > width else ""
        return Reject(line, f"the header has {width} columns but this row has {len(row)}{hint}")


def _is_blank(cells: Sequence[object]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in cells)
