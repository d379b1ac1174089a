"""CSV and its kin."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

from smokewatch.archives.chunk import CHUNK_RECORDS, Chunk
from smokewatch.archives.tables import HEADER_SEARCH_ROWS, NoHeader, Table, find_header, rank
from smokewatch.platforms.columns import ColumnChoice
from smokewatch.platforms.payloads import MAX_RECORD_BYTES, NOT_UTF8, TOO_LARGE
from smokewatch.records import Reject

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"  # in a table of one column, a comma is part of the text
_LONGEST_HEADER = 100_000
_UNDECODED = re.compile("[\udc80-\udcff]")


class _Lines:
    """A file's lines, of which those of a broken record can be given back."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self.waiting: deque[str] = deque()
        self.taken: list[str] = []
        self.suspect = False  # some line has been overlong, or not UTF-8

    def refill(self) -> bool:
        block = next(self._blocks, b"")
        try:
            text = block.decode()
        except UnicodeDecodeError:
            text, self.suspect = block.decode(errors="surrogateescape"), True
        self.suspect |= len(block) > MAX_RECORD_BYTES
        self.waiting.extend(io.StringIO(text, newline="\n"))
        return bool(block)

    def __iter__(self) -> Iterator[str]:
        waiting, taken = self.waiting, self.taken
        while waiting or self.refill():
            line = waiting.popleft()
            taken.append(line)
            yield line


def delimited(blocks: Iterator[bytes], choice: ColumnChoice, needs_text: bool) -> Iterator[Chunk]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    lines = _Lines(blocks)
    place, separator, header = _find_header(lines, choice, needs_text)
    for _ in range(place + 1):
        lines.waiting.popleft()
    table = Table(header, choice)
    line, taken = place + 2, lines.taken
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        row: list[str] | Reject
        try:
            row = next(reader)
        except StopIteration:
            break
        except csv.Error:
            # A stray quote has swallowed the lines after it, which may well be sound.
            lines.waiting.extendleft(reversed(taken[1:]))
            del taken[1:]
            row = _read_alone(line, taken[0], separator)
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        if lines.suspect and any(map(_UNDECODED.search, taken)):
            row = Reject(line, NOT_UTF8)
        elif lines.suspect and len(taken[0]) > MAX_RECORD_BYTES:
            row = Reject(line, TOO_LARGE)
        if separator != _NO_SEPARATOR or not taken[0].startswith("```"):
            table.add(line, row)
        line += len(taken)
        if len(table) >= CHUNK_RECORDS or not lines.waiting or len(taken) > CHUNK_RECORDS:
            yield from table.take().split()
        taken.clear()
    yield from table.take().split()


def _find_header(
    lines: _Lines, choice: ColumnChoice, needs_text: bool
) -> tuple[int, str, list[str]]:
    """The header's place, separator and names. The separator is the one that reveals the names."""

    def likeness(split: tuple[str, list[str]]) -> tuple[tuple[int, int], int]:
        return rank(split[1], choice, needs_text) or (0, 0), len(split[1])

    while len(lines.waiting) < HEADER_SEARCH_ROWS and lines.refill():
        splits = [
            max(
                ((each, _cells(line[:_LONGEST_HEADER], each)) for each in _SEPARATORS), key=likeness
            )
            for line in islice(lines.waiting, HEADER_SEARCH_ROWS)
        ]
        place = find_header([cells for _, cells in splits], choice, needs_text)
        if place is not None:
            separator, cells = splits[place]
            return place, separator if len(cells) > 1 else _NO_SEPARATOR, cells
    raise NoHeader(choice)


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _read_alone(number: int, line: str, separator: str) -> list[str] | Reject:
    """A line whose quotes break the rules. Files with tabs or one column often have no rules."""
    if len(line) > MAX_RECORD_BYTES:
        return Reject(number, TOO_LARGE)
    if separator in ("\t", _NO_SEPARATOR):
        return line.rstrip("\n").split(separator)
    if line.count('"') % 2:
        return Reject(number, "a quote is opened and never closed")
    return _cells(line.rstrip("\n"), separator)
