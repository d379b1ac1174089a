"""What all tables share: finding the header, and fitting rows to it."""

from collections.abc import Iterable, Sequence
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
    """Collects the rows under a header into chunks."""

    def __init__(self, header: Sequence[object], choice: ColumnChoice) -> None:
        self._written = list(header)
        self.header = header_of(header)
        columns = find_columns(self.header, choice)
        check_choice(columns, choice)
        self._last_text = max(map(self.header.index, columns.text), default=0)
        self._rows: list[Any] = []
        self._lines: list[int] = []

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, line: int, row: list[Any] | Reject) -> None:
        """Blank rows, and the header again as in files joined end to end, are left out."""
        if isinstance(row, list):
            if not (row and isinstance(row[-1], str) and row[-1].strip()) and _is_blank(row):
                return
            if row == self._written:
                return
            if len(row) != len(self.header):
                row = self._fit(line, row)
        self._rows.append(row)
        self._lines.append(line)

    def take(self) -> Chunk:
        chunk = Chunk(self._rows, self._lines, self.header)
        self._rows, self._lines = [], []
        return chunk

    def _fit(self, line: int, row: list[Any]) -> list[Any] | Reject:
        width = len(self.header)
        if len(row) > self._last_text and _is_blank(row[width:]):
            return row[:width] + [""] * (width - len(row))
        hint = "; a text that holds the separator needs quotes" if len(row) > width else ""
        return Reject(line, f"the header has {width} columns but this row has {len(row)}{hint}")


def _is_blank(cells: Sequence[object]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in cells)
