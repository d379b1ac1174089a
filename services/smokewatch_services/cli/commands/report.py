"""`smokewatch report`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from smokewatch_services.cli import filter_options as only
from smokewatch_services.cli import options as shared


def report(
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
    step: Annotated[
        Literal["day", "week", "month"] | None,
        Option(help="One column's time.  [default: by the period's length]"),
    ] = None,
    data_dir: shared.DataDir = None,
    config: shared.Config = None,
) -> None:
    """Write a period's summary as one HTML file, with no post text or author."""
    from smokewatch.analytics.filters import Filters
    from smokewatch.analytics.rollup import roll_up
    from smokewatch.errors import UserError
    from smokewatch_services.cli.output import check_ending, writing
    from smokewatch_services.web.dashboard.report import write_report

    check_ending(output, ["html", "htm"])
    if output is None and sys.stdout.isatty():
        raise UserError("The report is a web page. Name a file, as in --output report.html.")
    labels = {"source": source, "category": category, "product": product, "topic": topic}
    filters = Filters.parse({"start": start, "end": end, "distinct": distinct, **labels})
    context = shared.open_context(config, existing=True, data_dir=data_dir)
    roll_up(context.store, context.stopping)
    page = write_report(context, filters, step).encode()
    with context.store.read() as db, writing(db, output) as out:
        out.write(page)
