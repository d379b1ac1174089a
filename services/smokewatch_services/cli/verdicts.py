"""The course of `smokewatch classify`."""

import sys
from collections import Counter
from itertools import batched

from typer import echo

from smokewatch.archives import Archive, ReadOptions
from smokewatch.classification import Model, classify_posts
from smokewatch.errors import UserError
from smokewatch.lexicon import Lexicon
from smokewatch.records import Batch, RawPost, Reject
from smokewatch_services.cli.progress import progress_bar

# Small enough for results to appear as the work goes, large enough to keep every core busy.
POSTS_AT_ONCE = 256


def print_verdicts(
    archives: list[Archive], reading: ReadOptions, lexicon: Lexicon, model: Model, *, explain: bool
) -> bool:
    """One unreadable file does not hold up the others. Says whether all could be read."""

    def print_batch(batch: Batch) -> int:
        posts = [record for record in batch.records if isinstance(record, RawPost)]
        for some in batched(posts, POSTS_AT_ONCE, strict=False):
            ids, texts = [post.id for post in some], [post.text for post in some]
            for result in classify_posts(ids, texts, lexicon, model, explain=explain):
                sys.stdout.buffer.write(result.json_line(explain=explain))
            sys.stdout.buffer.flush()
        return len(posts)

    readable = True
    with progress_bar(hidden=sys.stdout.isatty()) as bar:
        for archive in archives:
            task = bar.add_task(archive.name, total=archive.size)
            printed, rejected, skipped = 0, 0, Counter[str]()
            try:
                for batch in archive.batches(reading):
                    for record in batch.records:
                        if isinstance(record, Reject):
                            rejected += 1
                            echo(f"{archive.name}, line {record.line}: {record.reason}", err=True)
                    printed += print_batch(batch)
                    skipped += batch.skipped
                    bar.update(task, completed=archive.position)
            except UserError as error:
                echo(f"Error: {error}", err=True)
                readable = False
            readable &= bool(printed or not rejected)
            bar.remove_task(task)
            for reason, number in skipped.items():
                echo(f"{archive.name}: left out {number:,} {reason} posts", err=True)
    return readable
