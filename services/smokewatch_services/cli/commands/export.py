"""`smokewatch export`."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, echo

from smokewatch_services.cli import filter_options as only
from smokewatch_services.cli import options as shared

What = Literal[
    "posts", "alerts", "authors", "features", "dead-letters", "counts", "volume", "totals",
    "signals", "terms", "claims", "claims-over-time", "statuses", "moves", "profiles", "clusters",
    "gaps", "lexicons", "sources", "topics",
]  # fmt: skip
By = Literal["category", "product", "source", "topic", "total"]


def export(
    what: Annotated[What, Argument(help="The rows to give.")],
    format: Annotated[
        Literal["jsonl", "csv", "parquet"] | None,
        Option(help="Their form.  [default: by the file's ending, or jsonl]"),
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Instead of standard output.")
    ] = None,
    start: only.Start = None,
    end: only.End = None,
    source: only.Source = None,
    category: only.Category = None,
    product: only.Product = None,
    topic: only.Topic = None,
    distinct: only.Distinct = False,
    query: Annotated[str | None, Option(help="Only posts that this search finds.")] = None,
    series: Annotated[str | None, Option(help="Only the posts of a signal's series.")] = None,
    by: Annotated[By | None, Option(help="How to split volume and totals.")] = None,
    step: Annotated[Literal["day", "week", "month"] | None, Option(help="One row's time.")] = None,
    data_dir: shared.DataDir = None,
    config: shared.Config = None,
) -> None:
    """Print what the monitor has stored, or the figures behind a chart."""
    from smokewatch.analytics.collection import source_health
    from smokewatch.analytics.filters import Filters
    from smokewatch.analytics.rollup import roll_up
    from smokewatch.errors import UserError
    from smokewatch.exports import tables
    from smokewatch.exports.formats import WRITERS
    from smokewatch_services.cli.output import check_ending, writing

    if not format:
        check_ending(output, [*WRITERS, "ndjson", "json", "txt"])
    ending = output.suffix.lower().lstrip(".") if output else ""
    form = format or (ending if ending in WRITERS else "jsonl")
    if form == "parquet" and output is None and sys.stdout.isatty():
        raise UserError("Parquet is not text. Name a file with --output.")
    filters = Filters.parse(
        {"start": start, "end": end, "source": source, "category": category, "product": product}
        | {"topic": topic, "distinct": distinct}
    )
    more: dict[str, Any] = {"query": query, "series": series, "by": by, "step": step}
    more = {name: value for name, value in more.items() if value}
    given = {*more, *filters.model_dump(exclude_defaults=True)}
    if unheeded := sorted(given - tables.EXPORTS[what].takes):
        raise UserError(f"--{unheeded[0]} does not apply to {what}.")

    context = shared.open_context(config, existing=True, data_dir=data_dir)
    if given or what not in ("posts", "alerts", "authors", "features", "dead-letters"):
        roll_up(context.store, context.stopping)
    with context.store.read() as db:
        rows = tables.export(db, what, tables.Request(filters, context, moderator=True, **more))
        with writing(db, output) as out:
            WRITERS[form](rows, out)
        if what in ("signals", "terms"):  # or no rows would read as no spikes
            for health in source_health(db, context):
                if not health.enough_history:
                    echo(f"{health.source} has too little history to be tested.", err=True)
