"""What `smokewatch export` and the dashboard's downloads can give."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, get_type_hints

from sqlalchemy import Connection

from smokewatch.analytics import (
    claims,
    clusters,
    collection,
    quitting,
    signals,
    terms,
    topics,
    volume,
)
from smokewatch.analytics.days import UNDATED
from smokewatch.analytics.filters import Filters
from smokewatch.errors import UserError
from smokewatch.exports import records
from smokewatch.exports.base import Export, Request, column_type

__all__ = ["EXPORTS", "Export", "Request", "export"]

DATES = frozenset({"start", "end", "source"})
LABELS = DATES | {"category", "product", "topic"}
COUNTED = LABELS | {"distinct"}
SEARCHED = COUNTED | {"query", "series"}

COUNT_COLUMNS: dict[str, type] = {
    "day": date,
    **dict.fromkeys(["source", "category", "product"], str),
    **dict.fromkeys(["posts", "distinct", "seen"], int),
}
VERSION_COLUMNS: dict[str, type] = {"model_version": str, "lexicon_version": str}


@dataclass(frozen=True)
class Kind:
    build: Callable[[Connection, Request], Export]
    takes: frozenset[str]  # the filters and the parts of a request that it heeds
    moderators_only: bool = False


def _figure(
    row: type | dict[str, type],
    read: Callable[[Connection, Request], Sequence[Any]],
    takes: frozenset[str],
    *,
    versioned: bool = True,
) -> Kind:
    """The rows behind a chart, each with the models and lexicons of its day or of the period."""
    hints = row if isinstance(row, dict) else get_type_hints(row)
    columns = {name: column_type(hint) for name, hint in hints.items()}

    def build(db: Connection, request: Request) -> Export:
        rows = [{name: getattr(one, name) for name in columns} for one in read(db, request)]
        if not versioned:
            return Export(columns, rows)
        step = request.step if "step" in takes else "day"
        by_day = collection.versions_by_day(db, request.filters, step) if "day" in columns else {}
        overall = collection.versions(db, request.filters)
        for one in rows:
            used = by_day.get(one.get("day") or UNDATED, overall)
            one["model_version"] = " ".join(used.models) or None
            one["lexicon_version"] = " ".join(used.lexicons) or None
        return Export(columns | VERSION_COLUMNS, rows)

    return Kind(build, takes)


def _by(request: Request, *choices: str) -> Any:
    if (by := request.by or choices[0]) not in choices:
        raise UserError(f"These rows can be split by: {', '.join(choices)}.")
    return by


def _volume(db: Connection, request: Request) -> list[volume.Volume]:
    by = _by(request, "category", "product", "source", "total")
    return volume.volume(db, request.filters, by, request.step)


def _totals(db: Connection, request: Request) -> list[volume.Total]:
    return volume.totals(
        db, request.filters, _by(request, "category", "product", "source", "topic")
    )


def _sources(db: Connection, request: Request) -> list[collection.SourceHealth]:
    assert request.context
    rows = collection.source_health(db, request.context)
    return [row for row in rows if request.filters.source in (None, row.source)]


def _claims(db: Connection, request: Request) -> list[claims.ClaimRow]:
    return [
        row
        for row in claims.claims(db, request.filters, request.relation)
        if request.item in (None, "", row.item) and request.condition in (None, "", row.condition)
    ]


def _claims_over_time(db: Connection, request: Request) -> list[claims.ClaimDay]:
    rows = claims.claims_over_time(
        db, request.filters, request.step, request.item, request.condition
    )
    return [row for row in rows if request.relation in (None, "", row.relation)]


def _filtered(
    read: Callable[[Connection, Filters], Sequence[Any]],
) -> Callable[[Connection, Request], Sequence[Any]]:
    return lambda db, request: read(db, request.filters)


CLAIMED = COUNTED | {"item", "condition", "relation"}

EXPORTS: dict[str, Kind] = {
    "posts": Kind(records.post_rows, SEARCHED),
    "alerts": Kind(records.alert_rows, LABELS, moderators_only=True),
    "authors": Kind(records.author_rows, LABELS, moderators_only=True),
    "features": Kind(records.feature_rows, SEARCHED, moderators_only=True),
    "dead-letters": Kind(records.dead_letter_rows, frozenset({"source"}), moderators_only=True),
    "counts": _figure(COUNT_COLUMNS, _filtered(volume.counts), COUNTED),
    "volume": _figure(volume.Volume, _volume, COUNTED | {"by", "step"}),
    "totals": _figure(volume.Total, _totals, COUNTED | {"by"}),
    "signals": _figure(signals.SignalRow, _filtered(signals.signals), COUNTED),
    "terms": _figure(terms.TermRow, _filtered(terms.terms), COUNTED),
    "claims": _figure(claims.ClaimRow, _claims, CLAIMED),
    "claims-over-time": _figure(claims.ClaimDay, _claims_over_time, CLAIMED | {"step"}),
    "statuses": _figure(quitting.StatusRow, _filtered(quitting.statuses), COUNTED),
    "moves": _figure(quitting.Move, _filtered(quitting.moves), COUNTED),
    "profiles": _figure(quitting.ProfileRow, _filtered(quitting.profiles), COUNTED),
    "clusters": _figure(clusters.Cluster, _filtered(clusters.clusters), LABELS),
    "gaps": _figure(collection.Gap, _filtered(collection.gaps), DATES, versioned=False),
    "lexicons": _figure(
        collection.LexiconChange, _filtered(collection.lexicon_changes), DATES, versioned=False
    ),
    "sources": _figure(collection.SourceHealth, _sources, frozenset({"source"}), versioned=False),
    "topics": _figure(topics.Topic, lambda db, _: topics.topics(db), frozenset(), versioned=False),
}


def export(db: Connection, name: str, request: Request) -> Export:
    """The rows may stream, so write them out before the transaction ends."""
    if name not in EXPORTS:
        raise UserError(f"There is no such export. There are: {', '.join(EXPORTS)}.")
    if EXPORTS[name].moderators_only and not request.moderator:
        raise UserError(f"Only a moderator may export {name}.")
    request.filters.check(db)
    return EXPORTS[name].build(db, request)
