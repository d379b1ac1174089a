"""The flags that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

if TYPE_CHECKING:
    from smokewatch.work import Context

DataDir = Annotated[
    Path | None, Option(metavar="DIR", help="The monitor's folder.  [default: smokewatch-data]")
]
Config = Annotated[
    Path | None, Option(metavar="FILE", help="The settings file.  [default: smokewatch.toml]")
]
Model = Annotated[Path | None, Option(metavar="DIR", help="A model to use instead of ours.")]
Host = Annotated[
    str | None, Option(metavar="ADDRESS", help="Where to serve.  [default: 127.0.0.1]")
]
Port = Annotated[
    int | None, Option(metavar="NUMBER", help="The port to serve on.  [default: 8000]")
]

TextColumn = Annotated[str | None, Option(metavar="NAME", help="The column that holds the text.")]
IdColumn = Annotated[str | None, Option(metavar="NAME", help="The column that holds the id.")]
AuthorColumn = Annotated[str | None, Option(metavar="NAME", help="The column naming the author.")]
TimeColumn = Annotated[str | None, Option(metavar="NAME", help="The column that holds the time.")]
DayFirst = Annotated[
    bool | None,
    Option("--day-first/--month-first", help="How to read 01/02/2026, if the file cannot tell."),
]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The file's encoding, as in cp1251.")]


def open_context(config: Path | None, *, existing: bool = False, **flags: Any) -> Context:
    """With `existing`, a mistyped --data-dir is an error instead of a new, empty store."""
    from smokewatch.errors import UserError
    from smokewatch.settings.root import load_settings
    from smokewatch.work import Context

    context = Context(load_settings(config, **flags))
    if existing and not context.store.exists:
        raise UserError(
            f"There is no monitor's data in {context.settings.data_dir}. "
            "Start with `smokewatch run`, or name the folder with --data-dir."
        )
    return context
