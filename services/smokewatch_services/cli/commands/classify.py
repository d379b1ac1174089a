"""`smokewatch classify`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from smokewatch_services.cli import options as shared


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
    from smokewatch_services.cli.judges import lexicon_and_model
    from smokewatch_services.cli.verdicts import print_verdicts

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
    if not print_verdicts(archives, reading, *judges, explain=explain):
        raise Exit(1)
