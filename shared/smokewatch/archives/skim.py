"""The fast path: counting the posts that the filter drops, without building them.

A glance decodes only the text, time and language of each record. Any record that matches, or that
is unusual in any way, is left to its platform's parser, so skimming changes no result.
"""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import compress
from typing import TYPE_CHECKING, Any

from smokewatch.archives.chunk import Chunk
from smokewatch.archives.glances import glance_at
from smokewatch.archives.options import ReadOptions
from smokewatch.platforms.base import language_of, storable, unescape
from smokewatch.platforms.counting import accepts
from smokewatch.platforms.times import EARLIEST, LATEST, read_time
from smokewatch.records import MAX_TEXT_CHARS, Batch, hour_of

if TYPE_CHECKING:
    from smokewatch.lexicon import Lexicon

_HOURS = range(int(EARLIEST.timestamp()) // 3600, int(LATEST.timestamp()) // 3600)


def skim(chunk: Chunk, options: ReadOptions, lexicon: "Lexicon", batch: Batch) -> list[int] | None:
    """Count what the filter drops. Returns the places that remain to be read, or None for all."""
    glance = glance_at(chunk, options)
    if glance is None:
        return None
    decode = unescape if glance.escaped else str
    texts = [
        storable(decode(text)) if "&" in text or "\0" in text else text.strip()
        for text in glance.texts
    ]
    if max(map(len, glance.texts), default=0) > MAX_TEXT_CHARS:
        return None
    # False where the record is to be read in full.
    counted = list(map(bool, texts))
    for index in lexicon.match_many(texts):
        counted[index] = False
    remaining = [place for place, done in zip(glance.places, counted, strict=True) if not done]

    if options.languages and glance.languages is not None:
        wanted = {
            declared: accepts(options.languages, language_of(declared))
            for declared in set(glance.languages)
        }
        if not all(wanted.values()):
            before = sum(counted)
            counted = [
                done and wanted[declared]
                for done, declared in zip(counted, glance.languages, strict=True)
            ]
            batch.skipped += Counter(language=before - sum(counted))
    day_first = options.day_first if glance.plain else False
    batch.seen.update(_hours(list(compress(glance.times, counted)), day_first))
    return remaining


def _hours(times: Sequence[Any], day_first: bool | None) -> Counter[int | None]:
    """Posts by hour. A column of ISO or Unix times, the usual case, is read in bulk."""
    try:
        if times and isinstance(times[0], str):
            seconds = [
                (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
                for time in map(datetime.fromisoformat, times)
            ]
        else:
            seconds = list(times)
        hours = Counter([second // 3600 for second in seconds])
        if all(int(hour) in _HOURS for hour in hours):
            return Counter({int(hour): count for hour, count in hours.items()})
    except (TypeError, ValueError, OverflowError):
        pass
    if not any(times):
        return Counter({None: len(times)} if times else {})
    return Counter(hour_of(read_time(time, day_first)) for time in times)
