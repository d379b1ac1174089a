"""`smokewatch classify`."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, echo

from smokewatch_services.cli import options as shared

# Small enough for results to appear as the work goes, large enough to keep every core busy.
POSTS_AT_ONCE = 256


def classify(
    files: Annotated[
        list[str], Argument(metavar="FILE...", help="Files, folders, or - for standard input.")
    ],
    explain: Annotated[
        bool, Option("--explain", help="Add the terms and the passage behind each verdict.")
    ] = False,
    data_dir: Annotated[
        Path | None, Option(metavar="DIR", help="Use what this monitor has learned.")
    ] = None,
    config: shared.Config = None,
    model: shared.Model = None,
    text_column: shared.TextColumn = None,
    id_column: shared.IdColumn = None,
    author_column: shared.AuthorColumn = None,
    time_column: shared.TimeColumn = None,
    day_first: shared.DayFirst = None,
    encoding: shared.Encoding = None,
) -> None:
    """Print a verdict for each post, as JSON Lines. Stores nothing."""
    from smokewatch.archives import ReadOptions, find_archives
    from smokewatch.classification import classify_posts
    from smokewatch.records import RawPost, Reject
    from smokewatch_services.cli.judges import lexicon_and_model
    from smokewatch_services.cli.progress import progress_bar

    archives = find_archives(files)
    judges = lexicon_and_model(config, data_dir, model)
    reading = ReadOptions(
        text_column=text_column,
        id_column=id_column,
        author_column=author_column,
        time_column=time_column,
        day_first=bool(day_first),  # no date is printed, so an ambiguous one need not stop it
        encoding=encoding,
        keep_skipped=True,
    )
    out, printed, rejected = sys.stdout.buffer, 0, 0
    with progress_bar(hidden=sys.stdout.isatty()) as bar:
        for archive in archives:
            task, skipped = bar.add_task(archive.name, total=archive.size), Counter[str]()
            for batch in archive.batches(reading):
                for record in batch.records:
                    if isinstance(record, Reject):
                        rejected += 1
                        echo(f"{archive.name}, line {record.line}: {record.reason}", err=True)
                posts = [record for record in batch.records if isinstance(record, RawPost)]
                for start in range(0, len(posts), POSTS_AT_ONCE):
                    some = posts[start : start + POSTS_AT_ONCE]
                    ids, texts = [post.id for post in some], [post.text for post in some]
                    for result in classify_posts(ids, texts, *judges, explain=explain):
                        out.write(result.json_line(explain=explain))
                    out.flush()
                printed += len(posts)
                skipped += batch.skipped
                bar.update(task, completed=archive.position)
            bar.remove_task(task)
            for reason, number in skipped.items():
                echo(f"{archive.name}: left out {number:,} {reason} posts", err=True)
    if rejected and not printed:
        raise Exit(1)
