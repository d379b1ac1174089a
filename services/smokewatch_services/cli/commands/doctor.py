"""`smokewatch doctor`."""

from typing import Annotated

from typer import Exit, Option, echo

from smokewatch_services.cli import options as shared


def doctor(
    send_test: Annotated[
        bool, Option("--send-test", help="Also send a test message to each channel.")
    ] = False,
    data_dir: shared.DataDir = None,
    config: shared.Config = None,
    model: shared.Model = None,
) -> None:
    """Check the settings and each server, and say what to fix."""
    from smokewatch_services.cli.examination import examine

    faults = 0
    for finding in examine(
        lambda: shared.open_context(config, data_dir=data_dir, model=model), send_test
    ):
        echo(f"{'ok ' if finding.ok else 'FIX'}  {finding.subject}: {finding.detail}")
        faults += not finding.ok
    raise Exit(1 if faults else 0)
