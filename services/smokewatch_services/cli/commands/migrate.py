"""`smokewatch migrate`."""

from typer import echo

from smokewatch_services.cli import options as shared


def migrate(data_dir: shared.DataDir = None, config: shared.Config = None) -> None:
    """Create or upgrade PostgreSQL's tables. SQLite's are upgraded when they are opened."""
    store = shared.open_context(config, data_dir=data_dir).store
    store.migrate()
    store.check()
    echo("The store is up to date.")
