"""From a chunk of records to a batch of the posts that matter."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from smokewatch.archives.chunk import Chunk
from smokewatch.archives.options import ReadOptions
from smokewatch.archives.skim import Remainder, skim
from smokewatch.platforms import Parsed, decode_json, plain, tally
from smokewatch.platforms.base import reject
from smokewatch.platforms.columns import find_columns
from smokewatch.platforms.detect import Parser, unwrap
from smokewatch.platforms.exports import are_exact
from smokewatch.platforms.payloads import TOO_DEEP
from smokewatch.records import Batch, RawPost, Reject

if TYPE_CHECKING:
    from smokewatch.lexicon import Lexicon

# A line number, then a platform's payload and its parser, a row and None, or a reject and None.
type Item = tuple[int, dict[str, Any] | Reject, Parser | None]


def items(chunk: Chunk, places: Iterable[int] | None = None) -> Iterator[Item]:
    """The chunk's records, or those at some places, decoded."""
    for place in range(len(chunk.records)) if places is None else places:
        line, record = chunk.lines[place], chunk.records[place]
        if isinstance(record, Reject):
            yield line, record, None
        elif chunk.header is not None:
            yield line, dict(zip(chunk.header, record, strict=True)), None
        elif not record.isspace() and not record.startswith((b"//", b"```")):
            yield from _json_items(line, record)


def _json_items(line: int, record: bytes) -> Iterator[Item]:
    try:
        found = list(unwrap(decode_json(record)))
    except RecursionError:
        found = [(reject(TOO_DEEP), None)]
    for value, parse in found:
        if isinstance(value, dict):
            yield line, value, parse
        else:
            reason = value.reason if isinstance(value, Reject) else "not a JSON object"
            yield line, Reject(line, reason), None


@dataclass(frozen=True)
class Scanner:
    """Turns chunks into batches. It keeps no state, so any process may take any chunk."""

    options: ReadOptions
    lexicon: Lexicon | None

    def __call__(self, chunk: Chunk) -> Batch:
        batch, options = Batch(), self.options
        rest = skim(chunk, options, self.lexicon, batch) if self.lexicon else Remainder()
        columns = find_columns(chunk.header, options.columns) if chunk.header else None
        exact_ids = _has_exact_ids(chunk, columns.id) if columns else True
        for line, value, parse in items(chunk, rest.places):
            parsed: list[Parsed]
            if isinstance(value, Reject):
                parsed = [value]
            elif parse:
                parsed = parse(value)
            else:
                found = columns or find_columns(tuple(value), options.columns)
                parsed = plain.parse_row(
                    value, found, options.day_first, exact_ids and bool(columns)
                )
            tally(batch, parsed, options.languages, line=line, keep_skipped=options.keep_skipped)
        if self.lexicon:
            _drop_unmatched(batch, self.lexicon, rest.matching)
        return batch


def _has_exact_ids(chunk: Chunk, column: str | None) -> bool:
    if column is None or chunk.header is None:
        return True
    place = chunk.header.index(column)
    return are_exact(row[place] for row in chunk.records[:100] if not isinstance(row, Reject))


def _drop_unmatched(batch: Batch, lexicon: Lexicon, matching: frozenset[str]) -> None:
    """An edit stays even if it does not match: it may retract a post that did."""
    texts = {
        place: record.text
        for place, record in enumerate(batch.records)
        if isinstance(record, RawPost) and not record.revision and record.text not in matching
    }
    matched = lexicon.match_many(list(texts.values()))
    dropped = {place for index, place in enumerate(texts) if index not in matched}
    batch.records = [record for place, record in enumerate(batch.records) if place not in dropped]
