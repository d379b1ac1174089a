"""Live sources. Importing this package loads no client library."""

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from smokewatch.current_lexicon import CurrentLexicon
    from smokewatch.work import Context, Worker
    from smokewatch_services.ingest.intake import Intake

NAMES = ("bluesky", "x", "mastodon", "discourse")


def build_live(
    context: Context,
    names: Iterable[str],
    screen: CurrentLexicon | None = None,
    unfiltered: bool = False,
) -> tuple[Worker, list[Intake]]:
    """A worker that collects the named sources, and their intakes, which hold the summaries.

    Each service is asked here whether it accepts the credentials. One that cannot be reached is
    no error: the worker keeps trying. The worker also keeps `screen` up to date.
    """
    from smokewatch.work import Worker
    from smokewatch_services.ingest.live.collector import Collector
    from smokewatch_services.ingest.live.doctor import require_settings

    wanted = list(dict.fromkeys(names))
    for name in wanted:
        require_settings(context.settings.sources, name)
    collectors = [
        Collector(context, import_module(f"{__name__}.{name}").build(context, screen, unfiltered))
        for name in wanted
    ]
    jobs = [job for collector in collectors for job in collector.jobs]
    services = [service for collector in collectors for service in collector.services]
    worker = Worker(jobs=[*jobs, screen.job] if screen else jobs, services=services)
    return worker, [collector.intake for collector in collectors]
