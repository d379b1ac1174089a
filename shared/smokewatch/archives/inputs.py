"""Where an archive's bytes come from: a file, or a stream that can be read only once."""

import hashlib
import io
import shutil
import tempfile
import weakref
from functools import cached_property
from pathlib import Path
from typing import IO, Any, BinaryIO

_HASHED_WHOLE = 64 * 2**20
_SAMPLES = 128
_HEAD = 2**16
_REPLAY_BYTES = 64 * 2**20


class FileInput:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.size = path.stat().st_size

    def open(self) -> BinaryIO:
        return self.path.open("rb", buffering=0)

    def whole(self) -> BinaryIO | None:
        return self.open()

    @cached_property
    def fingerprint(self) -> str:
        """Covers all of a file small enough to be edited by hand, and samples a larger one."""
        with self.path.open("rb") as file:
            if self.size <= _HASHED_WHOLE:
                return hashlib.file_digest(file, "sha256").hexdigest()[:32]
            digest = hashlib.sha256(str(self.size).encode())
            for sample in range(_SAMPLES + 1):
                file.seek((self.size - _HEAD) * sample // _SAMPLES)
                digest.update(file.read(_HEAD))
            return digest.hexdigest()[:32]


class StreamInput:
    """A pipe. It remembers its beginning, so that a reader may look and then start again."""

    def __init__(self, stream: Path | BinaryIO) -> None:
        self._given = stream
        self._kept = bytearray()
        self._taken = 0
        self._copy: IO[bytes] | None = None

    def open(self) -> BinaryIO:
        return _View(self)  # type: ignore[return-value]

    def whole(self) -> BinaryIO | None:
        """Wait for the end, and give a seekable copy. None if the beginning is forgotten."""
        if self._copy is None:
            if self._taken > len(self._kept):
                return None
            copy = tempfile.SpooledTemporaryFile(_REPLAY_BYTES)  # noqa: SIM115 - lives with self
            weakref.finalize(self, copy.close)
            shutil.copyfileobj(self.open(), copy)
            self._copy = copy
        return self.open()

    @cached_property
    def fingerprint(self) -> str:
        """Covers only what has arrived, so as not to wait on a slow writer."""
        return hashlib.sha256(self.read_at(0, _HEAD)).hexdigest()[:32]

    @cached_property
    def _stream(self) -> BinaryIO:
        # Unbuffered, a read returns what has arrived. Opening a named pipe waits for its writer.
        if isinstance(self._given, Path):
            return self._given.open("rb", buffering=0)
        return getattr(self._given, "raw", self._given)

    def read_at(self, position: int, size: int) -> bytes:
        if self._copy is not None:
            self._copy.seek(position)
            return self._copy.read(size)
        if position >= self._taken:
            data = self._stream.read(max(size, _HEAD))
            if self._taken >= _REPLAY_BYTES:
                self._kept.clear()
            self._kept += data
            self._taken += len(data)
        start = position - (self._taken - len(self._kept))
        return bytes(self._kept[start : start + size])

    def length(self) -> int:
        return self._taken


class _View(io.RawIOBase):
    """One reading of a stream, from its beginning."""

    def __init__(self, stream: StreamInput) -> None:
        self._stream = stream
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = (0, self._position, self._stream.length())[whence] + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read_at(self._position, len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


type Input = FileInput | StreamInput
