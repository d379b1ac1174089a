"""`smokewatch tokens`."""

from typing import Annotated, Literal

from typer import Argument, Option, Typer, echo

from smokewatch_services.cli import options as shared

tokens = Typer(help="Say who may sign in to the site and use its API.", no_args_is_help=True)

Name = Annotated[str, Argument(help="The person or program that holds the token.")]


@tokens.command()
def add(
    name: Name,
    role: Annotated[
        Literal["analyst", "moderator"],
        Option(help="Only a moderator sees private posts, severities and histories."),
    ] = "analyst",
    data_dir: shared.DataDir = None,
    config: shared.Config = None,
) -> None:
    """Make a token and print it. It cannot be shown again."""
    from smokewatch.errors import UserError
    from smokewatch.store import access

    if name == access.OPERATOR:
        raise UserError(f"The name {name} is kept for the link that is printed at start.")
    context = shared.open_context(config, data_dir=data_dir)
    if not context.store.exists:  # a token may come before the first run, but it may be a typo
        echo(
            f"Starting a new monitor in {context.settings.data_dir}. "
            "If you meant another, name its folder with --data-dir.",
            err=True,
        )
    with context.store.write() as db:
        token = access.add_token(db, name, role, context.now())
    echo(token)
    echo(f"{name} ({role}) can sign in at {context.settings.web.public_url} with it.", err=True)
    if role == "analyst":
        echo("The review queue needs --role moderator.", err=True)


@tokens.command("list")
def list_(data_dir: shared.DataDir = None, config: shared.Config = None) -> None:
    """Print each token's name, role and time of making, as JSON Lines."""
    from pydantic_core import to_json

    from smokewatch.store import access

    context = shared.open_context(config, existing=True, data_dir=data_dir)
    with context.store.read() as db:
        for row in access.list_tokens(db):
            echo(to_json(row._asdict()))


@tokens.command()
def revoke(name: Name, data_dir: shared.DataDir = None, config: shared.Config = None) -> None:
    """End a token, and sign out every browser that used it."""
    from smokewatch.errors import UserError
    from smokewatch.store import access

    context = shared.open_context(config, existing=True, data_dir=data_dir)
    with context.store.write() as db:
        if not access.revoke_token(db, name):
            raise UserError("No token has this name. `smokewatch tokens list` shows the names.")
    echo(f"Revoked the token of {name}.")
