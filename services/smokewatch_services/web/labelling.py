"""The posts most worth labelling, and the corrections that come of them: a page and its API."""

import random
from typing import Annotated, Self

from fastapi import APIRouter, Depends, Form, Query, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from smokewatch.events import ClassifiedPost, Correction
from smokewatch.labels import Head
from smokewatch.learning.reports import Accuracy, live_accuracy
from smokewatch.platforms.base import storable
from smokewatch.records import MAX_TEXT_CHARS
from smokewatch.store import review_queue
from smokewatch.store.review_queue import Pool
from smokewatch_services.web import moderation
from smokewatch_services.web.label_form import Chosen, read_labels
from smokewatch_services.web.pages import render
from smokewatch_services.web.posts_api import MAX_POSTS
from smokewatch_services.web.viewers import AppContext, Moderator, require_moderator

# The page shows one of the best at random, so that moderators seldom meet and Skip moves on.
CANDIDATES = 30

Text = Annotated[str, Field(max_length=MAX_TEXT_CHARS), AfterValidator(storable)]

router = APIRouter(tags=["Labelling (moderators)"], dependencies=[Depends(require_moderator)])


class Labelled(BaseModel):
    """Your labels for a stored post, or for a text."""

    model_config = ConfigDict(extra="forbid")

    id: Text | None = Field(default=None, description="A stored post's key or id.")
    text: Text | None = None
    labels: dict[Head, str] = Field(
        min_length=1, description="Any of `category`, `product`, `status` and `severity`."
    )

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        if bool(self.id) == bool(self.text):
            raise ValueError("give either id or text")
        return self


class Corrections(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={
            "examples": [{"corrections": [{"id": "7", "labels": {"product": "oral"}}]}]
        },
    )

    corrections: list[Labelled] = Field(max_length=MAX_POSTS)
    sampled: bool = Field(
        default=False, description="They are from the random sample, so they measure accuracy."
    )


class Taken(BaseModel):
    accepted: int


@router.get("/label", include_in_schema=False)
def label_page(
    request: Request,
    context: AppContext,
    pool: Pool = "uncertain",
    saved: bool = False,
) -> Response:
    with context.store.read() as db:
        posts = review_queue.to_label(db, pool, CANDIDATES if pool == "uncertain" else 1)
        accuracy = live_accuracy(db)
    post = random.choice(posts) if posts else None
    return render(
        request, "review/label.html", pool=pool, post=post, accuracy=accuracy, saved=saved
    )


@router.post("/label", include_in_schema=False)
def label(
    context: AppContext,
    viewer: Moderator,
    chosen: Chosen,
    key: Annotated[Text, Form()],
    pool: Pool = "uncertain",
) -> Response:
    labels = read_labels(chosen, moderation.stored_post(context, key), confirm_rest=True)
    correction = Correction(id=key, labels=labels)
    moderation.correct(context, viewer, [correction], sampled=pool == "sample")
    return RedirectResponse(f"/label?pool={pool}&saved=true", 303)


@router.get("/api/labelling")
def posts_to_label(
    context: AppContext,
    pool: Pool = "uncertain",
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
) -> list[ClassifiedPost]:
    """Posts that nobody has labelled: the least certain of the recent, or a random sample."""
    with context.store.read() as db:
        return review_queue.to_label(db, pool, limit)


@router.post("/api/corrections", status_code=202)
def correct_labels(context: AppContext, viewer: Moderator, body: Corrections) -> Taken:
    """Stored posts are relabelled at once; the learner follows. Confirming a label counts too."""
    corrections = [Correction(**dict(one)) for one in body.corrections]
    moderation.correct(context, viewer, corrections, sampled=body.sampled)
    return Taken(accepted=len(corrections))


@router.get("/api/accuracy")
def accuracy(context: AppContext) -> list[Accuracy]:
    """How often the model agreed with moderators on the random sample, with a 95% interval."""
    with context.store.read() as db:
        return live_accuracy(db)
