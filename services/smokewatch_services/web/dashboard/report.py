"""One HTML file that sums up a period. It holds no script, post text or author."""

from importlib.metadata import version

from markupsafe import Markup

from smokewatch.analytics import collection, volume
from smokewatch.analytics.days import Step
from smokewatch.analytics.filters import Filters
from smokewatch.analytics.spikes import WINDOW
from smokewatch.analytics.topics import topics
from smokewatch.errors import UserError
from smokewatch.learning.reports import live_accuracy
from smokewatch.work import Context
from smokewatch_services.web.dashboard import wording
from smokewatch_services.web.dashboard.accuracy import measured_accuracy
from smokewatch_services.web.dashboard.figures import SMALLEST_GROUP, Figures
from smokewatch_services.web.pages import HERE, templates

STYLES = HERE / "static" / "base.css", HERE / "dashboard" / "static" / "dashboard.css"


def write_report(context: Context, filters: Filters, step: Step | None = None) -> str:
    with context.store.read() as db:
        filters.check(db)
        figures = Figures(db, context, filters, step)
        if not (figures.total or (figures.span.undated and not filters.dated)):
            first, last = figures.held.first, figures.held.last
            held = f" Posts are dated {wording.days(first, last)}." if first and last else ""
            raise UserError(f"No post meets these filters, so there is nothing to report.{held}")
        return templates.get_template("dashboard/report.html").render(
            view=None,
            now=context.now(),
            release=version("smokewatch"),
            style=Markup("".join(path.read_text(encoding="utf-8") for path in STYLES)),
            figures=figures,
            by_category=figures.over_time("category", "count"),
            rate=figures.over_time("category", "rate"),
            by_product=figures.over_time("product", "count"),
            topics=[(row.series, row.posts) for row in volume.totals(db, filters, "topic")],
            topic=next((one for one in topics(db) if one.name == filters.topic), None),
            claims=figures.claims(),
            quitting=figures.quitting(SMALLEST_GROUP),
            smallest=SMALLEST_GROUP,
            used=collection.versions(db, filters),
            measured=measured_accuracy(context.settings.model),
            live=live_accuracy(db),
            window=WINDOW,
            thresholds=context.settings.signals,
        )
