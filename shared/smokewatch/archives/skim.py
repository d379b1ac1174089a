"""The fast path: counting the posts that the filter drops, without building them.

A glance decodes only the text, time and language of each record. Any record that matches, or that
is unusual in any way, is left to its platform's parser, so skimming changes no result.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import compress, count, groupby
from operator import and_, not_
from typing import TYPE_CHECKING, Any, NamedTuple

from smokewatch.archives.chunk import Chunk
from smokewatch.archives.glances import glance_at
from smokewatch.archives.options import ReadOptions
from smokewatch.platforms.base import language_of, unescape
from smokewatch.platforms.counting import accepts
from smokewatch.platforms.times import EARLIEST, EPOCH, LATEST, read_time
from smokewatch.records import MAX_TEXT_CHARS, Batch, hour_of

if TYPE_CHECKING:
    from smokewatch.lexicon import Lexicon

_HOURS = range(int(EARLIEST.timestamp()) // 3600, int(LATEST.timestamp()) // 3600)


class Remainder(NamedTuple):
    places: list[int] | None = None  # of the records that are still to be read; None for all
    matching: frozenset[str] = frozenset()  # texts that need not be matched again


def skim(chunk: Chunk, options: ReadOptions, lexicon: Lexicon, batch: Batch) -> Remainder:
    """Count what the filter drops."""
    glance = glance_at(chunk, options)
    if glance is None:
        return Remainder()
    together = "".join(glance.texts)
    if "\0" in together or (
        len(together) > MAX_TEXT_CHARS and max(map(len, glance.texts)) > MAX_TEXT_CHARS
    ):
        return Remainder()
    texts = list(map(str.strip, glance.texts))
    if glance.escaped and "&" in together:
        texts = [unescape(text).strip() if "&" in text else text for text in texts]

    unread = set(lexicon.match_many(texts))
    matching = frozenset(texts[index] for index in unread)
    if not all(texts):
        unread.update(compress(count(), map(not_, texts)))
    counted = [True] * len(texts)
    for index in unread:
        counted[index] = False
    if options.languages and glance.languages is not None:
        wanted = {
            declared: accepts(options.languages, language_of(declared))
            for declared in set(glance.languages)
        }
        if not all(wanted.values()):
            accepted = map(wanted.__getitem__, glance.languages)
            counted = list(map(and_, counted, accepted, strict=True))
            batch.skipped += Counter(language=len(texts) - len(unread) - sum(counted))
    day_first = options.day_first if glance.plain else False
    batch.seen.update(_hours(list(compress(glance.times, counted)), day_first))
    return Remainder([glance.places[index] for index in sorted(unread)], matching)


def _hours(times: Sequence[Any], day_first: bool | None) -> Counter[int | None]:
    """Posts by hour. ISO or Unix times, the usual case, are read in bulk."""
    if not any(times):
        return Counter({None: len(times)} if times else {})
    with suppress(TypeError, ValueError, OverflowError):
        hours = _whole_hours(times)
        if _HOURS.start <= min(hours) and max(hours) < _HOURS.stop:
            return Counter({int(hour): posts for hour, posts in hours.items()})
    counts: Counter[int | None] = Counter()
    for time, same in groupby(times):
        counts[hour_of(read_time(time, day_first))] += len(list(same))
    return counts


def _whole_hours(times: Sequence[Any]) -> Counter[Any]:
    """Raises if the times are not all of one kind."""
    epoch: Any = 0
    hour: Any = 3600
    if isinstance(times[0], str):
        times = list(map(datetime.fromisoformat, times))
    if isinstance(times[0], datetime):
        epoch, hour = EPOCH if times[0].tzinfo else EPOCH.replace(tzinfo=None), timedelta(hours=1)
    # Archives are mostly in order, so sorting is cheap, and then each hour is found by bisection.
    ordered, hours, start = sorted(times), Counter[Any](), 0
    while start < len(ordered):
        number = (ordered[start] - epoch) // hour
        end = bisect_left(ordered, epoch + (number + 1) * hour, start + 1)
        hours[number], start = end - start, end
    return hours
