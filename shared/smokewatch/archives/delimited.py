"""CSV and its kin."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice, pairwise

from smokewatch.archives.chunk import Chunk
from smokewatch.archives.tables import HEADER_SEARCH_ROWS, NoHeader, Table, find_header, rank
from smokewatch.platforms.columns import ColumnChoice
from smokewatch.platforms.payloads import MAX_RECORD_BYTES, NOT_UTF8, TOO_LARGE
from smokewatch.records import Reject

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"  # in a table of one column, a comma is part of the text
_LONGEST_HEADER = 100_000
_UNDECODED = re.compile("[\udc80-\udcff]")

type Row = list[str] | Reject


def delimited(blocks: Iterator[bytes], choice: ColumnChoice, needs_text: bool) -> Iterator[Chunk]:
    """The rows of blocks that each end with a line."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    head = b""
    for block in blocks:
        head += block
        top = list(islice(io.BytesIO(head), HEADER_SEARCH_ROWS))
        if (found := _find_header(top, choice, needs_text)) or len(top) == HEADER_SEARCH_ROWS:
            break
    if not head or not found:
        raise NoHeader(choice)
    place, separator, header = found
    table, splitter = Table(header, choice), _Splitter(separator, place + 2)
    for block in chain([head[sum(map(len, top[: place + 1])) :]], blocks):
        yield from table.chunks(*splitter.feed(block))
    yield from table.chunks(*splitter.feed(b"", last=True))


def _find_header(
    lines: list[bytes], choice: ColumnChoice, needs_text: bool
) -> tuple[int, str, list[str]] | None:
    """The header's place, separator and names. The separator is the one that reveals the names."""

    def likeness(split: tuple[str, list[str]]) -> tuple[tuple[int, int], int]:
        return rank(split[1], choice, needs_text) or (0, 0), len(split[1])

    texts = (line[:_LONGEST_HEADER].decode(errors="replace") for line in lines)
    splits = [
        max(((each, _cells(text, each)) for each in _SEPARATORS), key=likeness) for text in texts
    ]
    place = find_header([cells for _, cells in splits], choice, needs_text)
    if place is None:
        return None
    separator, cells = splits[place]
    return place, separator if len(cells) > 1 else _NO_SEPARATOR, cells


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


class _Splitter:
    """Lines to rows. A stray quote spoils its own row, and not those that it would swallow."""

    def __init__(self, separator: str, line: int) -> None:
        self._separator = separator
        self._line = line  # the number of the first waiting line
        self._waiting: list[str] = []  # a row whose quoted cell goes on in the next block
        self._waiting_bytes = 0
        self._undecoded = False

    def feed(self, block: bytes, last: bool = False) -> tuple[list[int], list[Row]]:
        """The rows that the block completes, and the line on which each begins."""
        try:
            text = block.decode()
        except UnicodeDecodeError:
            text, self._undecoded = block.decode(errors="surrogateescape"), True
        still_open = bool(self._waiting) and '"' not in text
        self._waiting += io.StringIO(text, newline="\n")
        self._waiting_bytes += len(block)
        last = last or self._waiting_bytes > 2 * MAX_RECORD_BYTES
        if still_open and not last:
            return [], []

        lines, first = self._waiting, self._line
        bounds, rows = self._split(lines, last)
        if self._undecoded or self._waiting_bytes > MAX_RECORD_BYTES:
            for place, (start, end) in enumerate(pairwise(bounds)):
                if len(lines[start]) > MAX_RECORD_BYTES:
                    rows[place] = Reject(first + start, TOO_LARGE)
                elif any(map(_UNDECODED.search, lines[start:end])):
                    rows[place] = Reject(first + start, NOT_UTF8)
        self._waiting, self._line = lines[bounds[-1] :], first + bounds[-1]
        self._waiting_bytes = sum(map(len, self._waiting))
        self._undecoded &= bool(self._waiting)
        return [first + start for start in bounds[:-1]], rows

    def _split(self, lines: list[str], last: bool) -> tuple[list[int], list[Row]]:
        """The whole rows, and the places in `lines` that bound them."""
        bounds: list[int] = [0]
        rows: list[Row] = []
        while (start := bounds[-1]) < len(lines):
            rest = map(lines.__getitem__, range(start, len(lines)))
            reader = csv.reader(rest, delimiter=self._separator, skipinitialspace=True, strict=True)
            try:
                for row in reader:
                    rows.append(row)
                    bounds.append(start + reader.line_num)
            except csv.Error as error:
                if "end of data" in str(error) and not last:
                    break
                rows.append(self._read_alone(lines[bounds[-1]], self._line + bounds[-1]))
                bounds.append(bounds[-1] + 1)
        return bounds, rows

    def _read_alone(self, line: str, number: int) -> Row:
        """A line whose quotes break the rules. Files with tabs or one column often have none."""
        if self._separator in ("\t", _NO_SEPARATOR) or len(line) > MAX_RECORD_BYTES:
            return line.rstrip("\n").split(self._separator)
        if line.count('"') % 2:
            return Reject(number, "a quote is opened and never closed")
        return _cells(line.rstrip("\n"), self._separator)
