"""What every page of the dashboard has: filters in its address, and links that keep them."""

from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlencode

from fastapi import Request, Response

from smokewatch.analytics.days import Step, shift
from smokewatch.analytics.filters import Filters, source_names
from smokewatch.analytics.signals import SignalRow
from smokewatch.analytics.spikes import WINDOW
from smokewatch.analytics.topics import topics
from smokewatch.errors import UserError
from smokewatch.labels import CATEGORIES, PRODUCTS
from smokewatch_services.web.dashboard.figures import Figures
from smokewatch_services.web.pages import render
from smokewatch_services.web.viewers import context_of

FILTERS = tuple(Filters.model_fields)
CHOICES = ("step", "measure", "item", "condition", "relation", "query", "series")
AFTERMATH = 14  # days shown after a signal


def address(path: str, values: Mapping[str, object]) -> str:
    query = urlencode({name: value for name, value in values.items() if value})
    return f"{path}?{query}" if query else path


class View:
    def __init__(self, request: Request, path: str) -> None:
        given = request.query_params
        self.path = path
        self.filters = {name: given[name] for name in FILTERS if given.get(name)}
        self.choices = {name: given[name] for name in CHOICES if given.get(name)}

    def here(self, **changes: object) -> str:
        return address(self.path, {**self.filters, **self.choices, **changes})

    def to(self, path: str, **changes: object) -> str:
        return address(path, {**self.filters, **changes})

    def unfiltered(self) -> str:
        return address(self.path, self.choices)

    def posts_of(self, signal: SignalRow) -> str:
        day = {"start": signal.day, "end": signal.day, "source": self.filters.get("source")}
        return address("/posts", {"series": signal.series, **day})

    def chart_of(self, signal: SignalRow) -> str:
        kind, _, label = signal.series.partition(":")
        around = {"start": shift(signal.day, -WINDOW), "end": shift(signal.day, AFTERMATH)}
        if kind != "claim":
            return self.to("/", **around, **{kind: label})
        parts = zip(("item", "relation", "condition"), label.split("/"), strict=False)
        return self.to("/claims", **around, **dict(parts))


def show(
    request: Request,
    path: str,
    read: Callable[[Figures], Mapping[str, Any]],
    step: Step | None = None,
    refusal: UserError | None = None,
    **values: Any,
) -> Response:
    """Render the page at a path. A bad filter or query is shown beside the form that has it."""
    context, view = context_of(request), View(request, path)
    template = f"dashboard/{path.rpartition('/')[2] or 'overview'}.html"
    with context.store.read() as db:
        options = {
            "source": source_names(db),
            "category": CATEGORIES,
            "product": PRODUCTS,
            "topic": [topic.name for topic in topics(db)],
        }
        values |= {"view": view, "options": options, "error": refusal}
        try:
            filters = Filters.parse(view.filters)
            filters.check(db)
            view.filters |= dict(label.split(":", 1) for label in filters.labels)  # as spelt here
            figures = Figures(db, context, filters, step)
            values |= {**read(figures), "figures": figures}
        except UserError as error:
            values |= {"error": error, "figures": None}
        return render(request, template, 400 if values["error"] else 200, **values)
