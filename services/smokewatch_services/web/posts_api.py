"""Classifying texts, submitting posts, and reading one back."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import select

from smokewatch import metrics
from smokewatch.admission import Source, admit
from smokewatch.errors import Unavailable
from smokewatch.events import Topic, addressed
from smokewatch.platforms import plain
from smokewatch.platforms.base import Skip, storable
from smokewatch.records import RawPost, Reject
from smokewatch.store import sources
from smokewatch.store.reviews import NotFound
from smokewatch.work import Context
from smokewatch_services.web.moderation import NO_POST
from smokewatch_services.web.viewers import (
    ANALYST_FIELDS,
    AnyViewer,
    AppContext,
    require_moderator,
    visible_posts,
)

if TYPE_CHECKING:
    from smokewatch.classification import Classification
    from smokewatch.current_lexicon import CurrentLexicon
    from smokewatch.current_model import CurrentModel

MAX_POSTS = 1000
SOURCE = "api"

router = APIRouter(prefix="/api", tags=["Posts"])


class Judge:
    """The model and lexicon in force. Most web workers never classify, so they load on demand."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._lock = threading.Lock()
        self._loaded: tuple[CurrentLexicon, CurrentModel] | None = None

    def classify(self, texts: Sequence[str], *, explain: bool) -> list[Classification]:
        from smokewatch.classification import classify_posts
        from smokewatch.current_lexicon import CurrentLexicon
        from smokewatch.current_model import CurrentModel

        with self._lock:
            if self._loaded is None:
                self._loaded = CurrentLexicon(self._context), CurrentModel(self._context)
            terms, model = self._loaded
            with suppress(Unavailable):
                for job in (terms.job, *model.jobs):
                    job.run()
        ids = map(str, range(1, len(texts) + 1))
        return classify_posts(ids, texts, terms.lexicon, model, explain=explain)


class Texts(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"texts": ["Day 3 without my vape"]}]}
    )

    texts: list[str] = Field(max_length=MAX_POSTS)
    explain: bool = Field(default=False, description="Give every verdict its driving passage.")


class Submission(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={"examples": [{"posts": [{"id": "7", "text": "Day 3 without my vape"}]}]},
    )

    posts: list[Any] = Field(
        max_length=MAX_POSTS,
        description="Objects with `text` and, if known, `id`, `author` and `created_at`.",
    )
    no_filter: bool = Field(default=False, description="Keep posts with no tobacco term too.")


class Refusal(BaseModel):
    index: int = Field(description="The post's place in the request, from 0.")
    reason: str


class Receipt(BaseModel):
    accepted: int = Field(description="Passed to the filter. A repeat is not stored twice.")
    keys: list[str | None] = Field(description="Each post's key, in order; null if rejected.")
    rejected: list[Refusal]


@router.post("/classify", summary="Classify texts")
def classify(request: Request, viewer: AnyViewer, body: Texts) -> list[dict[str, Any]]:
    """One verdict for each text, in order, with the fields of `smokewatch classify`.

    Nothing is stored. An analyst gets no severity, since a stored post could be pasted here.
    """
    judge: Judge = request.app.state.judge
    results = judge.classify([storable(text) for text in body.texts], explain=body.explain)
    if viewer.is_moderator:
        return [result.model_dump() for result in results]
    shown = set(ANALYST_FIELDS)
    return [
        result.model_dump(include=shown)
        | {"confidence": {head: p for head, p in result.confidence.items() if head in shown}}
        for result in results
    ]


@router.post("/posts", status_code=202, dependencies=[Depends(require_moderator)])
def submit_posts(context: AppContext, body: Submission) -> Receipt:
    """Moderators only. The posts join the live, private source `api`, so an urgent one pages.

    The answer comes once they are safe. A bad post is rejected alone.
    """
    parsed = [record for payload in body.posts for record in plain.parse(payload)]
    accepted = [record for record in parsed if isinstance(record, RawPost)]
    if accepted:
        source = Source(SOURCE, live=True, unfiltered=body.no_filter, private=True)
        context.send(addressed(Topic.RAW, admit(accepted, source, context)))
        metrics.POSTS.labels("ingest", SOURCE).inc(len(accepted))
        with context.store.write() as db:
            # The sender chose these posts, so their number is no denominator.
            sources.register_live(db, SOURCE, prefiltered=True)
    return Receipt(
        accepted=len(accepted),
        keys=[record.key if isinstance(record, RawPost) else None for record in parsed],
        rejected=[
            Refusal(index=index, reason=record.reason)
            for index, record in enumerate(parsed)
            if isinstance(record, Reject | Skip)
        ],
    )


@router.get("/posts/{key:path}")
def get_post(context: AppContext, viewer: AnyViewer, key: str) -> dict[str, Any]:
    """A stored post, with the fields that your role may see. One hidden from you answers 404."""
    visible = visible_posts(viewer)
    with context.store.read() as db:
        row = db.execute(select(visible).where(visible.c.key == key)).mappings().first()
    if row is None:
        raise NotFound(NO_POST)
    return {str(name): value for name, value in row.items() if name != "seq"}
