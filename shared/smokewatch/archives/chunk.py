"""The unit in which every format's reader hands over its records."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

CHUNK_RECORDS = 2000


@dataclass(frozen=True, slots=True)
class Chunk:
    """Records that are cut apart but not yet read.

    With a header, each is a table's row of cells, or a `Reject`. Without, each is JSON bytes.
    """

    records: Sequence[Any]
    lines: Sequence[int]
    header: tuple[str, ...] | None = None

    def part(self, start: int, stop: int | None = None) -> Chunk:
        return replace(self, records=self.records[start:stop], lines=self.lines[start:stop])

    def split(self) -> Iterator[Chunk]:
        """This chunk, in parts of the standard size."""
        for start in range(0, len(self.records), CHUNK_RECORDS):
            yield self.part(start, start + CHUNK_RECORDS)
