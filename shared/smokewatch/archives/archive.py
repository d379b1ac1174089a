"""An archive: a file or a stream of posts, read in batches that can be resumed."""

import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from stat import S_ISDIR, S_ISREG
from typing import TYPE_CHECKING

from smokewatch.archives.checks import PASS_ORDER, check_fields, settle_day_first
from smokewatch.archives.chunk import CHUNK_RECORDS, Chunk
from smokewatch.archives.formats import Reading
from smokewatch.archives.inputs import FileInput, Input, StreamInput
from smokewatch.archives.options import ReadOptions
from smokewatch.archives.scan import Scanner
from smokewatch.errors import UserError
from smokewatch.paths import mode_of
from smokewatch.platforms.times import AmbiguousDate
from smokewatch.records import Batch, Reject

if TYPE_CHECKING:
    from smokewatch.lexicon import Lexicon

# Starting processes takes as long as scanning about a quarter of this.
PARALLEL_BYTES = 256 * 2**20
_USUAL_COMPRESSION = 6
_CHUNKS_A_BATCH = 32  # a batch costs its taker a transaction, however few posts it holds
_LITTER = ("thumbs.db", "desktop.ini", "__macosx", "_success")


class Archive:
    """Posts in a file, or in a stream. A stream cannot be resumed: its batches have no cursor."""

    def __init__(self, name: str, input: Input) -> None:
        self.name = name
        self.input = input
        self.path = input.path if isinstance(input, FileInput) else None
        self.size = input.size if isinstance(input, FileInput) else None
        self.position = 0  # bytes of input consumed

    @property
    def fingerprint(self) -> str:
        with self.explaining():
            return self.input.fingerprint

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Put this archive's name to whatever is wrong with it."""
        try:
            yield
        except UserError as error:
            raise UserError(f"{self.name}: {error}") from None
        except OSError as error:
            raise UserError(f"{self.name} cannot be read: {error.strerror or error}.") from None

    def batches(
        self,
        options: ReadOptions,
        lexicon: Lexicon | None = None,
        cursor: str | None = None,
        workers: int = 1,
    ) -> Iterator[Batch]:
        """The archive's records in order, from just after the batch that gave `cursor`.

        With a lexicon, the posts that it drops are only counted.
        """
        done = int(cursor) if cursor and self.path else 0
        with self.explaining():
            while True:
                try:
                    for batch, done in self._scan(Scanner(options, lexicon), done, workers):  # noqa: B020
                        yield replace(batch, cursor=str(done) if self.path else None)
                except AmbiguousDate:
                    options = replace(options, day_first=self._day_first(options))
                else:
                    break
        self.position = self.size or self.position

    def _day_first(self, options: ReadOptions) -> bool:
        if (whole := self.input.whole()) is None:
            raise UserError(f"A date could have the day or the month first. {PASS_ORDER}")
        whole.close()
        with closing(Reading(self.input, options)) as reading:
            return settle_day_first(reading, options.columns)

    def _scan(self, scanner: Scanner, done: int, workers: int) -> Iterator[tuple[Batch, int]]:
        """Each batch, with the number of the input's records that are done once it is."""
        ends: deque[int] = deque()
        count = last_line = 0

        def remaining(reading: Reading) -> Iterator[Chunk]:
            nonlocal count, last_line
            for chunk in reading:
                if not count and chunk.header is None and (self.path or len(chunk.records) > 1):
                    check_fields(chunk, scanner.options.columns)
                start, count, last_line = count, count + len(chunk.records), chunk.lines[-1]
                self.position = max(self.position, reading.position)
                if count > done:
                    ends.append(count)
                    yield chunk.part(done - start) if start < done else chunk

        with closing(Reading(self.input, scanner.options)) as reading:
            size = (self.size or 0) * (_USUAL_COMPRESSION if reading.compressed else 1)
            # Without a lexicon, sending every post back costs more than the processes save.
            if workers > 1 and scanner.lexicon and size >= PARALLEL_BYTES:
                from smokewatch.archives.pool import scan_in_processes

                batches = scan_in_processes(scanner, remaining(reading), workers)
            else:
                batches = (scanner(chunk) for chunk in remaining(reading))
            counted = ((batch, ends.popleft()) for batch in batches)
            yield from _evened(counted, done, _CHUNKS_A_BATCH if self.path else 1)
            if reading.fault and done <= count:
                yield Batch([Reject(last_line + 1, reading.fault)]), count + 1


def _evened(
    batches: Iterable[tuple[Batch, int]], done: int, most: int
) -> Iterator[tuple[Batch, int]]:
    """Join up to `most` thin batches, and divide one whose records each held many posts."""
    joined, parts = Batch(), 0
    for batch, end in batches:
        if parts and len(joined.records) + len(batch.records) > CHUNK_RECORDS:
            yield joined, done
            joined, parts = Batch(), 0
        # These parts move neither the cursor nor the counts, so a resumed run counts nothing twice.
        while len(batch.records) > CHUNK_RECORDS:
            yield Batch(batch.records[:CHUNK_RECORDS]), done
            del batch.records[:CHUNK_RECORDS]
        joined.records += batch.records
        joined.seen.update(batch.seen)
        joined.skipped.update(batch.skipped)
        done, parts = end, parts + 1
        if parts >= most or len(joined.records) >= CHUNK_RECORDS:
            yield joined, done
            joined, parts = Batch(), 0
    if parts:
        yield joined, done


def find_archives(arguments: Sequence[str]) -> list[Archive]:
    """The archives that files, folders, pipes and "-" stand for."""
    archives = []
    for argument in dict.fromkeys(arguments):
        path = Path(argument)
        try:
            if argument == "-":
                archives.append(Archive("stdin", StreamInput(sys.stdin.buffer)))
            elif not (argument and (mode := mode_of(path))):
                raise UserError(f'There is no file or folder "{_name(argument)}".')
            elif S_ISDIR(mode):
                archives += _in_folder(path)
            elif S_ISREG(mode):
                archives.append(Archive(_name(path.name), FileInput(path)))
            else:
                archives.append(Archive(_name(path.name), StreamInput(path)))
        except OSError as error:
            where = _name(str(error.filename or argument))
            raise UserError(f"{where} cannot be read: {error.strerror}.") from None
    return archives


def _in_folder(folder: Path) -> list[Archive]:
    """Files in subfolders are named by their path, as `2023/posts.csv` and `2024/posts.csv`."""

    def fail(error: OSError) -> None:
        raise error

    files = []
    for parent, folders, names in folder.walk(on_error=fail):
        folders[:] = filter(_is_content, folders)
        files += [parent / name for name in filter(_is_content, names)]
    archives = [
        Archive(_name(file.relative_to(folder).as_posix()), FileInput(file))
        for file in sorted(files)
        if S_ISREG(mode_of(file))
    ]
    if not archives:
        raise UserError(f'The folder "{_name(str(folder))}" holds no files.')
    return archives


def _is_content(name: str) -> bool:
    return not (name.startswith((".", "~$")) or name.endswith(".lock") or name.lower() in _LITTER)


def _name(name: str) -> str:
    """A name that can be stored and printed, whatever bytes the file system holds."""
    return os.fsencode(name).decode(errors="replace")
