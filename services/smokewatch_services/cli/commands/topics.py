"""`smokewatch topics`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Typer, echo

from smokewatch_services.cli import options as shared

if TYPE_CHECKING:
    from smokewatch.work import Context

topics = Typer(help="Saved queries that count as a series of their own.", no_args_is_help=True)

Name = Annotated[str, Argument(help="The topic's name.")]


@topics.command("list")
def list_(data_dir: shared.DataDir = None, config: shared.Config = None) -> None:
    """Show each topic's name, posts and query."""
    from smokewatch.analytics import topics as stored
    from smokewatch.analytics.filters import Filters
    from smokewatch.analytics.volume import span

    context = shared.open_context(config, existing=True, data_dir=data_dir)
    with context.store.read() as db:
        for topic in stored.topics(db):
            echo(f"{topic.name}\t{span(db, Filters(topic=topic.name)).posts}\t{topic.query}")


@topics.command()
def add(
    name: Name,
    query: Annotated[str, Argument(help="As in: '(pouch OR zyn) AND school'.")],
    data_dir: shared.DataDir = None,
    config: shared.Config = None,
) -> None:
    """Save a topic, or replace the one of that name. It applies to past posts too."""
    from smokewatch.analytics import topics as stored
    from smokewatch.analytics.filters import Filters
    from smokewatch.analytics.volume import span

    context = shared.open_context(config, existing=True, data_dir=data_dir)
    with context.store.write() as db:
        name = stored.save(db, name, query)
    _apply(context)
    with context.store.read() as db:
        posts = span(db, Filters(topic=name)).posts
    echo(f"Saved {name}. It holds {posts:,} stored post{'' if posts == 1 else 's'}.")


@topics.command()
def remove(name: Name, data_dir: shared.DataDir = None, config: shared.Config = None) -> None:
    """Remove a saved topic, with its signals."""
    from smokewatch.analytics import topics as stored

    context = shared.open_context(config, existing=True, data_dir=data_dir)
    with context.store.write() as db:
        stored.remove(db, name)
    _apply(context)
    echo(f"Removed {name}.")


def _apply(context: Context) -> None:
    from smokewatch.analytics.rollup import roll_up
    from smokewatch.analytics.upkeep import catch_up

    if context.settings.database_url:  # there, the signals worker does the rest
        roll_up(context.store, context.stopping)
    else:
        catch_up(context)
