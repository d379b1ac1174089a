"""`smokewatch serve`."""

from smokewatch_services.cli import options as shared


def serve(
    host: shared.Host = None,
    port: shared.Port = None,
    data_dir: shared.DataDir = None,
    config: shared.Config = None,
    model: shared.Model = None,
) -> None:
    """Serve the dashboard, the review queue and the API."""
    from smokewatch_services.cli.running import Plan, carry_out

    web = {"host": host, "port": port}
    context = shared.open_context(config, data_dir=data_dir, model=model, web=web)
    carry_out(context, Plan(serve=True))
