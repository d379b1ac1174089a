"""Telling a file's format by its content, and reading it in chunks."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from smokewatch.archives import jsontext, sheets
from smokewatch.archives.chunk import Chunk
from smokewatch.archives.content import BLOCK_BYTES, Content, as_utf8, line_feeds, whole_lines
from smokewatch.archives.delimited import delimited
from smokewatch.archives.inputs import FileInput, Input
from smokewatch.archives.options import ReadOptions
from smokewatch.errors import UserError

_BINARY_TABLES = {
    b"PAR1": sheets.parquet,
    b"PK\x03\x04": sheets.workbook,
    b"\xd0\xcf\x11\xe0": sheets.workbook,
}
_PREAMBLE = re.compile(rb"(?:\s++|(?://|```)[^\n]*+\n)*+")
_ARRAY = re.compile(rb'\[\s*(?:[\[\]{"]|//|\Z)')
_OBJECT_LINE = re.compile(rb'^\{[ \t]*"[^\n]*\}[ \t,]*$', re.MULTILINE)
_OPEN_OBJECT = re.compile(rb"\{[ \t]*\n|\{[^\n]*[\[{,][ \t]*\n[ \t]")
_OPEN_LIST = re.compile(rb"\{[^\n\[{]*\[[ \t]*\n")  # as in `{"posts": [`
_EVENT_STREAM = re.compile(rb":\)|:thump|event: ?[a-z._]+\s+data:")
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1a]")


class Reading:
    """One pass over an input. When it has ended, `fault` tells whether it ended early."""

    def __init__(self, input: Input, options: ReadOptions, needs_text: bool = True) -> None:
        self._input = input
        self._options = options
        self._needs_text = needs_text
        self._file: BinaryIO = input.open()
        self._content = Content(self._file, patient=isinstance(input, FileInput))

    @property
    def fault(self) -> str | None:
        return self._content.fault

    @property
    def compressed(self) -> bool:
        return self._content.compressed

    @property
    def position(self) -> int:
        return self._file.tell()

    def close(self) -> None:
        self._file.close()

    def __iter__(self) -> Iterator[Chunk]:
        content, choice = self._content, self._options.columns
        blocks = content.blocks()
        first = next(blocks, b"")
        if read_table := _BINARY_TABLES.get(first[:4]):
            if content.compressed or (file := self._input.whole()) is None:
                raise UserError("A workbook or Parquet file must be decompressed first.")
            self._file.close()
            self._file = file
            return read_table(file, choice, self._needs_text)

        blocks = line_feeds(as_utf8(chain([first], blocks), self._options.encoding))
        head = _head(blocks)
        blocks = chain([head], blocks)
        start = _PREAMBLE.sub(b"", head[: BLOCK_BYTES // 16], count=1)
        if not start:
            return jsontext.json_lines(whole_lines(blocks, content))
        spans_lines = _OPEN_OBJECT.match(start) and not _OBJECT_LINE.search(start)
        if spans_lines or _ARRAY.match(start) or _OPEN_LIST.match(start):
            return jsontext.json_values(blocks, content)
        if _EVENT_STREAM.match(start):
            return jsontext.server_events(whole_lines(blocks, content))
        # The first line may be the end of a record, as in a file cut into pieces by size.
        if start.startswith(b"{") or _OBJECT_LINE.match(start, start.find(b"\n") + 1):
            return jsontext.json_lines(whole_lines(blocks, content))
        if len(_NOT_TEXT.findall(start[:1000])) > 20:
            raise UserError("This is not a file of posts. CSV, JSON, Excel and Parquet are read.")
        return delimited(whole_lines(blocks, content), choice, self._needs_text)


def _head(blocks: Iterator[bytes]) -> bytes:
    """Enough to tell the format by: a whole line of substance, or a block without one."""
    head = b""
    for block in blocks:
        head += block
        if len(head) >= BLOCK_BYTES // 2 or b"\n" in _PREAMBLE.sub(b"", head, count=1):
            break
    return head
