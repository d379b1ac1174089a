"""The dashboard's pages, and the forms on them."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy import select

from smokewatch.analytics import collection, terms, topics, volume
from smokewatch.analytics.clusters import clusters
from smokewatch.analytics.days import Step, shift
from smokewatch.errors import UserError
from smokewatch.labels import Relation
from smokewatch.learning.reports import model_report
from smokewatch.psycholinguistics import GROUPS
from smokewatch_services.web.dashboard.accuracy import measured_accuracy
from smokewatch_services.web.dashboard.figures import SMALLEST_GROUP, Figures
from smokewatch_services.web.dashboard.reading import find_posts, guard_histories, posts_by_key
from smokewatch_services.web.dashboard.view import View, show
from smokewatch_services.web.viewers import AnyViewer, AppContext, visible_posts

SIGNALS = 10
TERMS = 10
TERM_EXAMPLES = 2
POSTS = 25
CLUSTERS = 8

Field = Annotated[str, Form()]
TermAction = Literal["accept", "dismiss", "retract"]
TopicAction = Literal["save", "remove"]

router = APIRouter(include_in_schema=False)


@router.get("/")
def overview(
    request: Request, step: Step | None = None, measure: Literal["count", "rate"] = "count"
) -> Response:
    def read(figures: Figures) -> dict[str, Any]:
        return {
            "by_category": figures.over_time("category", measure),
            "by_product": figures.over_time("product", measure),
        }

    return show(request, "/", read, step, measure=measure)


@router.get("/signals")
def signals(
    request: Request,
    viewer: AnyViewer,
    skip: Annotated[int, Query(ge=0)] = 0,
    done: TermAction | None = None,
) -> Response:
    def read(figures: Figures) -> dict[str, Any]:
        db, filters = figures.db, figures.filters
        first = skip if skip < len(figures.signals) else 0  # some may have been withdrawn
        spikes = figures.signals[first : first + SIGNALS]
        keys = [key for row in spikes for key in row.examples]
        proposed = terms.proposals(db, filters)
        shown = []
        for row in proposed[:TERMS]:
            window = filters.but(start=shift(row.day, 1 - row.days), end=row.day, distinct=True)
            query = f'"{row.term}"'
            try:
                examples, _ = find_posts(db, viewer, window, TERM_EXAMPLES, query)
            except UserError:  # a word that no query can spell
                examples = []
            shown.append((row, window, query, examples))
        return {
            "signals": spikes,
            "skip": first,
            "examples": posts_by_key(db, viewer, keys),
            "terms": shown,
            "more_terms": len(proposed) - len(shown),
            "decisions": terms.decisions(db),
        }

    return show(request, "/signals", read, done=done, size=SIGNALS)


@router.post("/signals/terms")
def decide_term(
    request: Request,
    context: AppContext,
    viewer: AnyViewer,
    term: Field,
    action: Annotated[TermAction, Form()],
) -> Response:
    with context.store.write() as db:
        if action == "retract":
            terms.retract(db, term)
        else:
            decide = terms.accept if action == "accept" else terms.dismiss
            decide(db, term, viewer.name, context.now())
    return RedirectResponse(View(request, "/signals").here(done=action) + "#terms", 303)


@router.get("/signals/topics")
def topics_page(request: Request, done: TopicAction | None = None) -> Response:
    return show(request, "/signals/topics", _read_topics, done=done, draft={})


@router.post("/signals/topics")
def change_topic(
    request: Request,
    context: AppContext,
    action: Annotated[TopicAction, Form()],
    name: Field = "",
    query: Field = "",
) -> Response:
    view = View(request, "/signals/topics")
    try:
        with context.store.write() as db:
            if action == "save":
                topics.save(db, name, query)
                removed = None
            else:
                removed = next((t.query for t in topics.topics(db) if t.name == name), None)
                topics.remove(db, name)
    except UserError as error:
        draft = {"name": name, "query": query} if action == "save" else {}
        return show(request, view.path, _read_topics, refusal=error, done=None, draft=draft)
    return RedirectResponse(view.here(done=action, topic=None, query=removed), 303)


def _read_topics(figures: Figures) -> dict[str, Any]:
    totals = volume.totals(figures.db, figures.filters.but(topic=None), "topic")
    posts = {total.series: total.posts for total in totals}
    ranked = sorted(topics.topics(figures.db), key=lambda t: (t.bundled, -posts.get(t.name, 0)))
    return {"topics": ranked, "totals": posts}


@router.get("/claims")
def claims(
    request: Request,
    step: Step | None = None,
    item: str = "",
    condition: str = "",
    relation: Relation | None = None,
) -> Response:
    def read(figures: Figures) -> dict[str, Any]:
        return {"claims": figures.claims(item, condition, relation or "")}

    return show(request, "/claims", read, step, item=item, condition=condition, relation=relation)


@router.get("/quitting")
def quitting(request: Request, viewer: AnyViewer) -> Response:
    smallest = 1 if viewer.is_moderator else SMALLEST_GROUP

    def read(figures: Figures) -> dict[str, Any]:
        guard_histories(figures.db, viewer, figures.filters)
        return {"quitting": figures.quitting(smallest)}

    return show(request, "/quitting", read, smallest=smallest, groups=GROUPS)


@router.get("/posts")
def posts(
    request: Request,
    viewer: AnyViewer,
    query: str = "",
    series: str = "",
    before: int | None = None,
) -> Response:
    def read(figures: Figures) -> dict[str, Any]:
        db, filters = figures.db, figures.filters
        found, older = find_posts(db, viewer, filters, POSTS, query, series, before)
        browsing = not (query or series or before)
        copied = clusters(db, filters, CLUSTERS) if browsing else None
        return {"posts": found, "older": older, "clusters": copied}

    return show(request, "/posts", read, query=query, series=series, before=before)


@router.get("/model")
def model(request: Request, viewer: AnyViewer, step: Step | None = None) -> Response:
    def read(figures: Figures) -> dict[str, Any]:
        db, visible = figures.db, visible_posts(viewer)
        newest = select(*visible.c["model_version", "lexicon_version"])
        return {
            "newest": db.execute(newest.order_by(visible.c.seq.desc()).limit(1)).first(),
            "used": collection.versions(db, figures.filters),
            "learning": model_report(db),
            "measured": measured_accuracy(figures.context.settings.model),
            "mix": figures.over_time("category", "share"),
        }

    return show(request, "/model", read, step)
