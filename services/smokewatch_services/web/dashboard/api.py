"""Searching posts, and downloading the rows behind a chart."""

from collections.abc import Iterator
from dataclasses import replace
from tempfile import SpooledTemporaryFile
from typing import IO, Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Query
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from smokewatch.analytics.days import Step
from smokewatch.analytics.filters import Filters
from smokewatch.exports.formats import WRITERS
from smokewatch.exports.tables import EXPORTS, Export, Request, export
from smokewatch.labels import Relation
from smokewatch.store.reviews import NotFound
from smokewatch_services.web.dashboard.figures import SMALLEST_GROUP
from smokewatch_services.web.dashboard.reading import find_posts, guard_histories
from smokewatch_services.web.viewers import AnyViewer, AppContext, Viewer, visible_posts

MEDIA_TYPES = {
    "csv": "text/csv",
    "jsonl": "application/jsonl",
    "parquet": "application/vnd.apache.parquet",
}
# The exports that count people, each with the column that says how many stand behind a row.
GROUP_SIZES = {"statuses": "authors", "moves": "moves", "profiles": "posts"}
IN_MEMORY = 8_000_000
PIECE = 65_536

router = APIRouter(prefix="/api", tags=["Analysis"])


def _filters(
    start: Annotated[str, Query(description="The first day, as in 2026-03-01 (UTC).")] = "",
    end: Annotated[str, Query(description="The last day.")] = "",
    source: str = "",
    category: str = "",
    product: str = "",
    topic: str = "",
    distinct: Annotated[bool, Query(description="Count copies once a day.")] = False,
) -> Filters:
    labels = {"source": source, "category": category, "product": product, "topic": topic}
    return Filters.parse({"start": start, "end": end, "distinct": distinct, **labels})


Chosen = Annotated[Filters, Depends(_filters)]


class Found(BaseModel):
    posts: list[dict[str, Any]]
    next: str | None = Field(description="Pass it as `before` for older posts.")


@router.get("/posts")
def search_posts(
    context: AppContext,
    viewer: AnyViewer,
    filters: Chosen,
    query: str = "",
    series: str = "",
    before: int | None = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
) -> Found:
    """Search the posts that your role may read. Newest first, and undated posts last."""
    with context.store.read() as db:
        filters.check(db)
        posts, older = find_posts(db, viewer, filters, limit, query, series, before)
    # As text, since it is too large for a JavaScript number.
    return Found(posts=posts, next=None if older is None else str(older))


@router.get("/exports/{name}", response_class=StreamingResponse)
def download(
    context: AppContext,
    viewer: AnyViewer,
    filters: Chosen,
    name: str,
    format: Literal["jsonl", "csv", "parquet"] = "jsonl",
    by: str | None = None,
    step: Step = "day",
    query: str = "",
    series: str | None = None,
    item: str | None = None,
    condition: str | None = None,
    relation: Relation | None = None,
) -> StreamingResponse:
    """The rows that `smokewatch export NAME` gives, within your role."""
    if name not in EXPORTS:
        raise NotFound(f"There is no such export. There are: {', '.join(EXPORTS)}.")
    if EXPORTS[name].moderators_only and not viewer.is_moderator:
        raise HTTPException(403, f"Only a moderator may export {name}.")
    wanted = Request(
        filters, context, by, step, query, series, item, condition, relation, viewer.is_moderator
    )
    # Written first, so that a slow reader holds no transaction and a failure gives no half file.
    file = SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115 (_pieces closes it)
    try:
        with context.store.read() as db:
            if name in ("statuses", "moves"):
                guard_histories(db, viewer, filters)
            WRITERS[format](_within_role(name, export(db, name, wanted), viewer), file)
    except BaseException:
        file.close()
        raise
    headers = {
        "Content-Disposition": f'attachment; filename="smokewatch-{name}.{format}"',
        "Content-Length": str(file.tell()),
    }
    return StreamingResponse(_pieces(file), headers=headers, media_type=MEDIA_TYPES[format])


def _within_role(name: str, table: Export, viewer: Viewer) -> Export:
    if viewer.is_moderator:
        return table
    if name == "posts":
        visible = visible_posts(viewer).c.keys()
        columns = {column: kind for column, kind in table.columns.items() if column in visible}
        return Export(columns, ({column: row[column] for column in columns} for row in table.rows))
    if size := GROUP_SIZES.get(name):
        return replace(table, rows=[row for row in table.rows if row[size] >= SMALLEST_GROUP])
    return table


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while piece := file.read(PIECE):
            yield piece
