"""`smokewatch forget`."""

from typing import Annotated

from typer import BadParameter, Option, echo

from smokewatch_services.cli import options as shared


def forget(
    author: Annotated[
        str | None, Option(metavar="NAME", help="An author's name, account id or pseudonym.")
    ] = None,
    post: Annotated[str | None, Option(metavar="ID", help="A post's id or key.")] = None,
    source: Annotated[
        str | None, Option(metavar="NAME", help="A whole source; with --post, where that post is.")
    ] = None,
    data_dir: shared.DataDir = None,
    config: shared.Config = None,
) -> None:
    """Erase a post, an author or a source for good: a replay does not bring them back."""
    if bool(author) == bool(post or source) or "" in (author, post, source):
        raise BadParameter("Give one of --author, --post and --source.")

    from smokewatch import forgetting
    from smokewatch_services.runner.monitor import open_monitor
    from smokewatch_services.runner.workers import AFTER_FORGETTING

    context = shared.open_context(config, existing=True, data_dir=data_dir)
    if author:
        removed = forgetting.forget_author(context, author)
    elif post:
        removed = forgetting.forget_post(context, post, source)
    else:
        removed = forgetting.forget_source(context, source or "")
    if not context.settings.clustered:  # there, the workers do this within seconds
        with open_monitor(context, AFTER_FORGETTING) as monitor:
            monitor.catch_up()
            context.store.scrub()
    echo(f"Removed {removed:,} post{'' if removed == 1 else 's'}.")
    if author:  # even after a success: one person can go by a name here and an id there
        echo(
            "Bluesky's authors go by their DID, and a file's by its author id column if it has "
            "one, so forget those too. X and Reddit keep no author: use --post.",
            err=True,
        )
    elif source and not post:
        echo("Any of its posts that another source gave first are kept under that one.", err=True)
