"""Cutting JSON into records, without decoding it: lines, arrays, and Mastodon's event streams."""

import io
import re
from collections.abc import Iterable, Iterator

import msgspec

from smokewatch.archives.chunk import Chunk
from smokewatch.archives.content import Content
from smokewatch.platforms.payloads import MAX_RECORD_BYTES

_STRING = rb'"(?:[^"\\\n]++|\\.)*+"'
# A string never spans lines, so a stray quote spoils one line and not the rest of the file.
_NEXT_BRACKET = re.compile(rb'(?:[^"{}]++|%s|"[^\n]*+\n)*+([{}])?' % _STRING)
_NEXT_VALUE = re.compile(
    rb"(?:[\s,]++|(?://|```)[^\n]*+\n)*+"
    rb'(?:(\{(?:[^"{}]++|%s)*+\})|([\[\]{}])|(%s|[^\s,"\[\]{}/`]++(?=[\s,"\[\]{}])|[^\n]++\n))?'
    % (_STRING, _STRING)
)


def json_lines(blocks: Iterable[bytes]) -> Iterator[Chunk]:
    line = 1
    for block in blocks:
        records = io.BytesIO(block).readlines()
        yield from Chunk(records, range(line, line + len(records))).split()
        line += len(records)


def server_events(blocks: Iterable[bytes]) -> Iterator[Chunk]:
    """A saved Mastodon stream, as the frames that its WebSocket would have sent."""
    event = "update"
    for chunk in json_lines(blocks):
        records, lines = [], []
        for line, record in zip(chunk.lines, chunk.records, strict=True):
            field, _, value = record.decode(errors="replace").partition(":")
            if field == "event":
                event = value.strip()
            elif field == "data":
                records.append(msgspec.json.encode({"event": event, "payload": value.strip()}))
                lines.append(line)
        yield from Chunk(records, lines).split()


def json_values(blocks: Iterable[bytes], content: Content) -> Iterator[Chunk]:
    """The items of arrays, and objects that span lines, in flat memory."""
    cutter = _Cutter()
    for block in blocks:
        yield from cutter.feed(block).split()
    if content.fault:
        return
    yield from cutter.feed(b"\n").split()
    if cutter.unfinished:
        content.fault = "the JSON ends early: the file is cut short, or a bracket is missing"


class _Cutter:
    """Finds where each object ends by its braces. Whether it is valid is the decoder's concern."""

    def __init__(self) -> None:
        self._rest = b""
        self._line = 1  # of the start of `_rest`
        self._arrays = 0
        self._depth = 0
        self._object = bytearray()  # what earlier blocks held of the open object
        self._object_line = 0

    @property
    def unfinished(self) -> bool:
        return self._arrays > 0 or self._depth > 0

    def feed(self, block: bytes) -> Chunk:
        data = self._rest + block
        records: list[bytes] = []
        lines: list[int] = []
        at = counted = 0
        held = len(self._rest) if self._depth else 0  # `_object` has these bytes already
        while True:
            if self._depth:
                start, at = at, self._close(data, at)
                if len(self._object) <= MAX_RECORD_BYTES:
                    self._object += data[max(start, held) : None if self._depth else at]
                if self._depth:
                    break
                records.append(bytes(self._object))
                lines.append(self._object_line)
                self._object.clear()
            found = _NEXT_VALUE.match(data, at)
            assert found  # every part of the pattern is optional
            at = found.end()
            if not (kind := found.lastindex):
                break
            self._line += data.count(b"\n", counted, found.start(kind))
            counted = found.start(kind)
            if found[kind] == b"{":
                self._depth, self._object_line = 1, self._line
                self._object += b"{"
            elif found[kind] in (b"[", b"]"):
                self._arrays += 1 if found[kind] == b"[" else -1
            else:
                records.append(found[kind])
                lines.append(self._line)
        self._line += data.count(b"\n", counted, at)
        self._rest = _opening(data[at:])
        return Chunk(records, lines)

    def _close(self, data: bytes, at: int) -> int:
        """Follow the open object to its end, or as far as the data goes."""
        while self._depth:
            found = _NEXT_BRACKET.match(data, at)
            assert found
            at = found.end()
            if not found[1]:
                break
            self._depth += 1 if found[1] == b"{" else -1
        return at


def _opening(token: bytes) -> bytes:
    """As much of a cut token as it takes to find its end, so that a vast one is read only once."""
    if not token.startswith(b'"'):
        return token[:100]
    return b'"\\' if (len(token) - len(token.rstrip(b"\\"))) % 2 else b'"'
