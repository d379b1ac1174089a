"""Counting parsed payloads into a batch, the same way for every source."""

import functools
from collections.abc import Iterable, Sequence

from smokewatch.platforms.base import Parsed, Skip
from smokewatch.records import Batch, RawPost, Reject, hour_of


def tally(
    batch: Batch,
    parsed: Iterable[Parsed],
    languages: Sequence[str] = (),
    *,
    live: bool = False,
    line: int = 0,
    keep_skipped: bool = False,
) -> None:
    """Add what a parser returned to `batch`.

    A live stream has already delivered the post that an edit replaces, so with `live` an edit is
    not counted as seen. An archive usually holds the last revision alone, which is counted.
    """
    for item in parsed:
        if isinstance(item, Skip):
            if not (keep_skipped and item.post):
                batch.skipped[item.reason] += 1
                continue
            item = item.post
        if isinstance(item, RawPost):
            if not accepts(tuple(languages), item.language):
                batch.skipped["language"] += 1
                continue
            if not (live and item.revision):
                batch.seen[hour_of(item.created_at)] += 1
        batch.records.append(Reject(line, item.reason) if isinstance(item, Reject) else item)


@functools.lru_cache(maxsize=512)
def accepts(languages: tuple[str, ...], declared: str | None) -> bool:
    """Whether a post passes the language setting. Regions are ignored on both sides."""
    if not languages or declared is None:
        return True
    return any(language[:2].lower() in declared.split(",") for language in languages)
