"""The `smokewatch` command."""

import logging
import os
import sys
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(
    help="Monitor social media for tobacco and nicotine.",
    no_args_is_help=True,
    add_completion=False,
    # Typer's tracebacks can show local variables, which hold posts.
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(version("smokewatch"))
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    pass


# A module of commands/ holds a function, or a group of commands, of its own name. It imports
# what it needs inside the function, so that `--help` is quick.
for _file in sorted(Path(__file__).with_name("commands").glob("[a-z]*.py")):
    _command = getattr(import_module(f"{__name__}.commands.{_file.stem}"), _file.stem)
    if isinstance(_command, typer.Typer):
        app.add_typer(_command, name=_file.stem.replace("_", "-"))
    else:
        app.command()(_command)


def main() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    for package in ("smokewatch", "smokewatch_services"):
        logging.getLogger(package).setLevel(logging.INFO)
    # numpy would start a thread for each core, and our arrays are too small to gain from them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, TextIOWrapper):  # Windows redirects in a code page that lacks much
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except Exception as error:
        from smokewatch.errors import Unavailable, UserError

        if not isinstance(error, UserError | Unavailable | OSError):
            raise
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)
