"""An archive's content as UTF-8, whatever it was compressed with and encoded in."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Iterable, Iterator
from compression import zstd
from itertools import chain
from typing import BinaryIO

from smokewatch.decoding import encoding_of
from smokewatch.errors import UserError
from smokewatch.platforms.payloads import MAX_RECORD_BYTES

BLOCK_BYTES = 2**20
_REDDIT_WINDOW_LOG = 31
# UTF-8's curly quotes, emoji and accents, which Windows-1252 would turn into "â€™" and the like.
_GARBLED = re.compile(rb"\xe2\x80|\xf0\x9f|\xc3[\xa0-\xbf]")
_MIXED = (
    "The file is partly UTF-8 and partly not. Pass --encoding utf-8 to read it and have the "
    "other lines listed, or --encoding cp1252."
)
_BZIP2 = re.compile(rb"BZh[1-9]1AY&SY")


class Content:
    """The decompressed bytes of a file. A damaged one ends early, and `fault` says why."""

    def __init__(self, raw: BinaryIO, patient: bool) -> None:
        """`patient` waits to fill each block, which would hold back a slow pipe's lines."""
        self.fault: str | None = None
        self._patient = patient
        magic = raw.read(10)
        raw.seek(0)
        self._unpacked = _decompressor(raw, magic)
        self._read = self._unpacked.read1 if self._unpacked else raw.read

    @property
    def compressed(self) -> bool:
        return self._unpacked is not None

    def blocks(self) -> Iterator[bytes]:
        parts: list[bytes] = []
        size = 0
        try:
            while part := self._read(BLOCK_BYTES - size):
                parts.append(part)
                size += len(part)
                if size >= BLOCK_BYTES // 2 or not self._patient:
                    yield b"".join(parts)
                    parts, size = [], 0
        except EOFError:
            self.fault = "the compressed file is cut short here; the rest of it is missing"
        except (OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
            if not self.compressed:
                raise
            kind = "its checksum is wrong" if "CRC" in str(error) else "nothing later can be read"
            self.fault = f"the compressed file is damaged: {kind}"
        if parts:
            yield b"".join(parts)


def _decompressor(raw: BinaryIO, magic: bytes) -> io.BufferedIOBase | None:
    if magic.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=raw, mode="rb")
    # pzstd opens with a skippable frame.
    if magic.startswith(b"\x28\xb5\x2f\xfd") or magic[1:4] == b"\x2a\x4d\x18":
        window: dict[int, int] = {zstd.DecompressionParameter.window_log_max: _REDDIT_WINDOW_LOG}
        return zstd.ZstdFile(raw, options=window)
    if magic.startswith(b"\xfd7zXZ"):
        return lzma.LZMAFile(raw)
    return bz2.BZ2File(raw) if _BZIP2.match(magic) else None


def as_utf8(blocks: Iterator[bytes], encoding: str | None) -> Iterator[bytes]:
    """The blocks in UTF-8, less the byte-order mark. Invalid UTF-8 is left for its record."""
    for number, block in enumerate(blocks):
        # A long file may open with plain ASCII, which says nothing of its encoding.
        if not encoding and block.isascii() and (number or b"\0" not in block[:4]):
            yield block
            continue
        if not block[-1:].isascii():  # it may end in the middle of a character
            block += next(blocks, b"")
        used = encoding or encoding_of(block)
        if not encoding and codecs.lookup(used).name == "cp1252" and _GARBLED.search(block):
            raise UserError(_MIXED)
        recoded = _recode(chain([block], blocks), used)
        yield next(recoded, b"").removeprefix(codecs.BOM_UTF8)
        yield from recoded


def _recode(blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    try:
        "a".encode(encoding)
    except LookupError:
        raise UserError(
            f'"{encoding}" is no encoding. --encoding takes names such as utf-8, cp1252 or utf-16.'
        ) from None
    if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig", "ascii"):
        yield from blocks
        return
    try:
        yield from (text.encode() for text in codecs.iterdecode(blocks, encoding, "replace"))
    except UnicodeError:
        raise UserError(f"The file is not in {encoding}. Check --encoding.") from None


def whole_lines(blocks: Iterable[bytes], content: Content) -> Iterator[bytes]:
    """Blocks that end with a line. An overlong line keeps only enough of itself to be refused."""
    rest = bytearray()
    for block in blocks:
        end = block.rfind(b"\n") + 1
        if end:
            yield b"".join([rest, memoryview(block)[:end]])
            rest.clear()
        if len(rest) <= MAX_RECORD_BYTES:
            rest += memoryview(block)[end:]
    if rest and not content.fault:
        yield bytes(rest + b"\n")


def line_feeds(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The blocks, with Windows and old Mac line ends as line feeds."""
    after_return = False
    for block in filter(None, blocks):
        ends_in_return = block.endswith(b"\r")
        if after_return:
            block = block.removeprefix(b"\n")
        after_return = ends_in_return
        yield block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block
