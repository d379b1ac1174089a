"""`smokewatch terms`."""

from typing import Annotated

from typer import Argument, Option, Typer, echo

from smokewatch_services.cli import filter_options as only
from smokewatch_services.cli import options as shared

terms = Typer(help="Rising words that the lexicon lacks.", no_args_is_help=True)

Term = Annotated[str, Argument(help="A word, a hashtag, or a line of a lexicon.")]
By = Annotated[str, Option(metavar="NAME", help="Who decided, for the record.")]
EXAMPLE_CHARS = 160


@terms.command("list")
def list_(
    start: only.Start = None,
    end: only.End = None,
    source: only.Source = None,
    limit: Annotated[int, Option(min=1, help="The most terms to show.")] = 20,
    data_dir: shared.DataDir = None,
    config: shared.Config = None,
) -> None:
    """Show the proposed terms, strongest first, with examples."""
    from smokewatch.analytics import terms as stored
    from smokewatch.analytics.filters import Filters
    from smokewatch.analytics.search import search
    from smokewatch.analytics.sources import MIN_HISTORY

    filters = Filters.parse({"start": start, "end": end, "source": source})
    context = shared.open_context(config, existing=True, data_dir=data_dir)
    with context.store.read() as db:
        filters.check(db)
        rows = stored.proposals(db, filters)[:limit]
        for row in rows:
            when = f"on {row.day}" if row.days == 1 else f"in the week to {row.day}"
            echo(f"{row.term}: {row.observed:,} posts {when}, {row.expected:,.1f} expected")
            until = filters.but(start=None, end=row.day, distinct=True)
            for post in search(db, until, f'"{row.term}"', limit=3).posts:
                # A post could otherwise send commands to the terminal.
                shown = "".join(c if c.isprintable() else " " for c in post.text[:EXAMPLE_CHARS])
                echo(f"    {shown}")
    if not rows:
        echo(f"No term is rising. It takes {MIN_HISTORY} days of dated posts to tell.", err=True)


@terms.command()
def accept(
    term: Term, by: By = "cli", data_dir: shared.DataDir = None, config: shared.Config = None
) -> None:
    """Add a term to the lexicon. Running monitors take it up within seconds."""
    from smokewatch.analytics import terms as stored

    context = shared.open_context(config, existing=True, data_dir=data_dir)
    with context.store.write() as db:
        stored.accept(db, term, by, context.now())
    echo("Accepted. It applies to new posts; run an archive again to find it there.")


@terms.command()
def dismiss(
    term: Term, by: By = "cli", data_dir: shared.DataDir = None, config: shared.Config = None
) -> None:
    """Stop proposing a term."""
    from smokewatch.analytics import terms as stored

    context = shared.open_context(config, existing=True, data_dir=data_dir)
    with context.store.write() as db:
        stored.dismiss(db, term, by, context.now())
    echo("Dismissed.")


@terms.command()
def retract(term: Term, data_dir: shared.DataDir = None, config: shared.Config = None) -> None:
    """Undo the acceptance or dismissal of a term."""
    from smokewatch.analytics import terms as stored

    context = shared.open_context(config, existing=True, data_dir=data_dir)
    with context.store.write() as db:
        stored.retract(db, term)
    echo("Retracted.")


@terms.command()
def decisions(data_dir: shared.DataDir = None, config: shared.Config = None) -> None:
    """Show the terms that were accepted or dismissed."""
    from smokewatch.analytics import terms as stored

    context = shared.open_context(config, existing=True, data_dir=data_dir)
    with context.store.read() as db:
        for made in stored.decisions(db):
            verdict = "accepted" if made.accepted else "dismissed"
            echo(f"{made.term}\t{verdict}\t{made.at:%Y-%m-%dT%H:%M:%SZ}\t{made.by}")
