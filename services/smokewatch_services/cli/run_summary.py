"""The summary at the end of a run, for people and for scripts."""

import json
import time
from collections.abc import Iterator
from typing import Any

from sqlalchemy import func, select
from typer import echo

from smokewatch.store.schema import alerts
from smokewatch.work import Context
from smokewatch_services.ingest.summary import SourceSummary

TOTALS = ("read", "matched", "rejected", "duplicates")


class RunSummary:
    def __init__(self, context: Context, started: float) -> None:
        self._context = context
        self._started = started
        self._started_at = context.now()
        self.sources: dict[int | str, SourceSummary] = {}

    def show(self, failed: int, *, as_json: bool) -> None:
        """`failed` counts the messages that broke a stage."""
        if not self.sources:
            return
        sources = list(self.sources.values())
        kinds = self._new_alerts()
        totals: dict[str, Any] = {name: sum(getattr(s, name) for s in sources) for name in TOTALS}
        totals["rejected"] += failed
        totals |= {
            "alerts": sum(kinds.values()),
            "alerts_by_kind": kinds,
            "seconds": round(time.monotonic() - self._started, 2),
        }
        if as_json:
            echo(json.dumps(totals | {"sources": [s.model_dump(mode="json") for s in sources]}))
            return
        for source in sources:
            echo(source.name)
            for label, value in _lines(source):
                echo(f"  {label:<11}{value}")
        detail = ", ".join(f"{number:,} {kind}" for kind, number in kinds.items())
        raised = _counted(totals["alerts"], "new alert") + (f" ({detail})" if detail else "")
        if self._context.settings.clustered:
            raised = "the cluster's workers take it from here"
        echo(f"{_counted(totals['read'], 'post')} in {totals['seconds']:.1f} s; {raised}.")
        if totals["rejected"]:
            echo(f"`smokewatch export dead-letters` lists the {totals['rejected']:,} rejected.")

    def _new_alerts(self) -> dict[str, int]:
        query = (
            select(alerts.c.kind, func.count())
            .where(alerts.c.raised_at >= self._started_at, ~alerts.c.withdrawn)
            .group_by(alerts.c.kind)
            .order_by(alerts.c.kind)
        )
        with self._context.store.read() as db:
            return dict(db.execute(query).all())


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _lines(source: SourceSummary) -> Iterator[tuple[str, str]]:
    yield "read", f"{source.read:,}" + (" (resumed)" if source.resumed else "")
    yield "matched", f"{source.matched:,}"
    yield "duplicates", f"{source.duplicates:,} of those were stored already or given twice"
    if source.barred:
        yield "kept out", f"{source.barred:,} had been deleted or forgotten"
    if source.deletions:
        yield "deletions", f"{source.deletions:,}"
    if source.skipped:
        yield "skipped", ", ".join(f"{n:,} {reason}" for reason, n in source.skipped.most_common())
    yield "rejected", f"{source.rejected:,}"
    for reject in source.first_rejects:
        yield "", reject
    dates = f"{source.first_day} to {source.last_day}" if source.first_day else "none"
    yield "dates", dates + (f"; {source.undated:,} undated" if source.undated else "")
    if source.authors_kept:
        yield "authors", "kept under pseudonyms, with history"
    if source.authors_dropped:
        platforms = " and ".join(sorted(name.title() for name in source.authors_dropped))
        yield "authors", f"not kept for {platforms}, so no history (privacy.keep_authors)"
    elif source.matched and not source.authors_kept:
        yield "authors", "none given, so no history"
