"""`smokewatch run`."""

from typing import Annotated

from typer import Argument, Option

from smokewatch_services.cli import options as shared


def run(
    sources: Annotated[
        list[str],
        Argument(
            metavar="SOURCE...",
            help="Files, folders, - for standard input, or bluesky, x, mastodon, discourse.",
        ),
    ],
    serve: Annotated[
        bool, Option("--serve", help="Also serve the dashboard, and stay up.")
    ] = False,
    no_filter: Annotated[
        bool, Option("--no-filter", help="Classify every post. Implies --private for files.")
    ] = False,
    private: Annotated[
        bool, Option("--private", help="Let only moderators read the files' posts.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print the summary as JSON.")] = False,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The source name for a new archive.")
    ] = None,
    host: shared.Host = None,
    port: shared.Port = None,
    data_dir: shared.DataDir = None,
    config: shared.Config = None,
    model: shared.Model = None,
    text_column: shared.TextColumn = None,
    id_column: shared.IdColumn = None,
    author_column: shared.AuthorColumn = None,
    time_column: shared.TimeColumn = None,
    day_first: shared.DayFirst = None,
    encoding: shared.Encoding = None,
) -> None:
    """Run the whole monitor over files or live sources."""
    from smokewatch.archives import ReadOptions
    from smokewatch_services.cli.running import Plan, carry_out

    context = shared.open_context(
        config, data_dir=data_dir, model=model, web={"host": host, "port": port}
    )
    reading = ReadOptions(
        text_column=text_column,
        id_column=id_column,
        author_column=author_column,
        time_column=time_column,
        day_first=day_first,
        encoding=encoding,
        languages=context.settings.sources.languages,
    )
    plan = Plan(sources, reading, name, no_filter, private or no_filter, serve, as_json)
    carry_out(context, plan)
