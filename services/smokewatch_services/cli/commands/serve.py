"""`smokewatch serve`."""

from typing import Annotated

from typer import Option

from smokewatch_services.cli import options as shared

Host = Annotated[
    str | None, Option(metavar="ADDRESS", help="Where to listen.  [default: 127.0.0.1]")
]
Port = Annotated[int | None, Option(metavar="N", help="0 takes any free port.  [default: 8000]")]


def serve(
    host: Host = None,
    port: Port = None,
    data_dir: shared.DataDir = None,
    config: shared.Config = None,
    model: shared.Model = None,
) -> None:
    """Serve the dashboard, the review queue and the API."""
    from smokewatch_services.cli.running import serve_only

    web = {"host": host, "port": port}
    serve_only(shared.open_context(config, data_dir=data_dir, model=model, web=web))
