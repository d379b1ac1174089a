"""`smokewatch export`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from smokewatch_services.cli import options as shared

What = Literal["posts", "alerts", "authors", "counts", "dead-letters"]


def export(
    what: Annotated[What, Argument(help="The rows to give.")],
    format: Annotated[Literal["jsonl", "csv", "parquet"], Option(help="Their form.")] = "jsonl",
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Instead of standard output.")
    ] = None,
    data_dir: shared.DataDir = None,
    config: shared.Config = None,
) -> None:
    """Print what the monitor has stored."""
    from contextlib import nullcontext

    from smokewatch.errors import UserError
    from smokewatch.exports.formats import WRITERS
    from smokewatch.exports.tables import EXPORTS

    if format == "parquet" and output is None and sys.stdout.isatty():
        raise UserError("Parquet is not text. Name a file with --output.")
    context = shared.open_context(config, existing=True, data_dir=data_dir)
    with (
        context.store.read() as db,
        output.open("wb") if output else nullcontext(sys.stdout.buffer) as out,
    ):
        WRITERS[format](EXPORTS[what](db), out)
