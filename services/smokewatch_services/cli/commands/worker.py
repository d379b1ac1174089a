"""`smokewatch worker`."""

import signal
from typing import Annotated

from typer import Argument, BadParameter

from smokewatch_services.cli import options as shared
from smokewatch_services.ingest.live import NAMES as SOURCES

NAMES = ("ingest", "filter", "classify", "record", "history", "notify", "signals", "learn", "web")


def worker(
    name: Annotated[str, Argument(metavar="NAME", help=f"One of {', '.join(NAMES)}.")],
    sources: Annotated[
        list[str] | None,
        Argument(
            metavar="[SOURCE]...",
            help=f"For ingest: {', '.join(SOURCES)}. With none, it reads the input topic.",
        ),
    ] = None,
    config: shared.Config = None,
    model: shared.Model = None,
) -> None:
    """Run one worker of a cluster, until it is told to stop."""
    if name not in NAMES:
        raise BadParameter(f"The workers are {', '.join(NAMES)}.")
    if sources and (name != "ingest" or not set(sources) <= set(SOURCES)):
        raise BadParameter(f"Only ingest takes sources, and they are {', '.join(SOURCES)}.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    from smokewatch_services.runner.cluster import run_worker

    run_worker(shared.open_context(config, model=model), name, sources or ())
