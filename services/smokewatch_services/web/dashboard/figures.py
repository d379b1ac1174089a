"""The figures that the pages and the report both show."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal

from sqlalchemy import Connection

from smokewatch.analytics import claims, collection, quitting, signals, volume
from smokewatch.analytics.claims import ClaimRow
from smokewatch.analytics.days import Step
from smokewatch.analytics.filters import Filters
from smokewatch.analytics.signals import SignalRow
from smokewatch.labels import ABOUT_TOBACCO, PRODUCTS
from smokewatch.store.coverage import Health
from smokewatch.work import Context
from smokewatch_services.web.dashboard import wording
from smokewatch_services.web.dashboard.charts import Chart, Matrix, Series
from smokewatch_services.web.dashboard.timeline import Timeline, open_timeline, silent_sources

Measure = Literal["count", "rate", "share"]
Split = Literal["category", "product"]

# A count of one or two authors, under a narrow filter, is somebody's history.
SMALLEST_GROUP = 5
MATRIX_SIDE = 10
STAGES = ("current", "quitting", "former", "never")
CONTRASTS = 8


@dataclass(frozen=True)
class Claims:
    rows: list[ClaimRow]  # within the choice of item, condition and relation
    relations: dict[str, int]
    matrix: Matrix
    chart: Chart | None


@dataclass(frozen=True)
class Quitting:
    authors: dict[str, int]
    moves: Matrix
    posts: dict[str, int]  # by status: what its profile rests on
    profile: dict[str, dict[str, dict[str, float]]]  # by group, feature and status
    contrasts: dict[str, dict[str, float]]


@dataclass
class Figures:
    """Each is worked out when first asked for, within the caller's transaction."""

    db: Connection
    context: Context
    filters: Filters
    step: Step | None = None

    @property
    def noun(self) -> str:
        return "distinct message" if self.filters.distinct else "post"

    @cached_property
    def held(self) -> volume.Span:
        """All that the source holds, so that a label's quiet days stay on the axis."""
        return volume.span(self.db, Filters(source=self.filters.source))

    @cached_property
    def span(self) -> volume.Span:
        narrowed = self.filters.labels or self.filters.distinct
        return volume.span(self.db, self.filters) if narrowed else self.held

    @cached_property
    def timeline(self) -> Timeline | None:
        return open_timeline(self.db, self.context, self.filters, self.held, self.step)

    @cached_property
    def sources(self) -> list[collection.SourceHealth]:
        rows = collection.source_health(self.db, self.context)
        return [row for row in rows if self.filters.source in (None, row.source)]

    @property
    def silent(self) -> list[Health]:
        return silent_sources(self.db, self.context, self.filters)

    @cached_property
    def signals(self) -> list[SignalRow]:
        return signals.signals(self.db, self.timeline.filters) if self.timeline else []

    @cached_property
    def _by_category(self) -> list[volume.Volume]:
        return self._volume("category")

    @cached_property
    def total(self) -> int:
        return sum(row.posts for row in self._by_category)

    @property
    def about_tobacco(self) -> int:
        return sum(row.posts for row in self._by_category if row.series in ABOUT_TOBACCO)

    @property
    def seen(self) -> int:
        return sum({row.day: row.seen or 0 for row in self._by_category}.values())

    def totals(self, by: Split) -> list[tuple[str, int]]:
        rows = volume.totals(self.db, self.filters, by)
        return [(wording.name(row.series), row.posts) for row in rows]

    def _volume(self, by: Split) -> list[volume.Volume]:
        line = self.timeline
        return volume.volume(self.db, line.filters, by, line.step) if line else []

    def over_time(self, by: Split, measure: Measure) -> Chart | None:
        """None if there is no post, or no denominator for a rate."""
        rows = self._by_category if by == "category" else self._volume(by)
        totals: Counter[date] = Counter()
        for row in rows:
            totals[row.day] += row.posts
        values: defaultdict[str, dict[date, float]] = defaultdict(dict)
        for row in rows:
            share = 100 * row.posts / totals[row.day] if totals[row.day] else 0
            value = {"count": row.posts, "rate": row.rate, "share": share}[measure]
            if value is not None:
                values[row.series][row.day] = value
        if not (self.timeline and values):
            return None
        colours = wording.CATEGORY_COLOURS if by == "category" else dict.fromkeys(PRODUCTS, 1)
        series = [
            Series(
                f"{by}:{label}",
                wording.name(label),
                colour,
                [values[label].get(start) for start in self.timeline.periods],
            )
            for label, colour in colours.items()
            if label in values
        ]
        units = {
            "count": f"{self.noun}s a {self.timeline.step}",
            "rate": f"{self.noun}s per {volume.RATE_PER:,} posts seen",
            "share": f"percent of each {self.timeline.step}'s {self.noun}s",
        }
        return Chart(
            self.timeline,
            series,
            units[measure].capitalize(),
            () if measure == "share" else self.signals,
            counts=measure == "count",
            stacked=by == "category",
        )

    def claims(self, item: str = "", condition: str = "", relation: str = "") -> Claims:
        relations: Counter[str] = Counter()
        cells: Counter[tuple[str, str]] = Counter()
        rows = []
        for row in claims.claims(self.db, self.filters):
            of_pair = item in ("", row.item) and condition in ("", row.condition)
            relations[row.relation] += row.posts * of_pair
            if relation in ("", row.relation):
                cells[row.item, row.condition] += row.posts
                rows += [row] * of_pair
        return Claims(
            rows,
            {name: relations[name] for name in wording.RELATION_COLOURS if relations[name]},
            Matrix.of_largest(cells, MATRIX_SIDE),
            self._claims_over_time(rows, item, condition, relation),
        )

    def _claims_over_time(
        self, rows: Sequence[ClaimRow], item: str, condition: str, relation: str
    ) -> Chart | None:
        if not (rows and (line := self.timeline)):
            return None
        values: defaultdict[str, Counter[date]] = defaultdict(Counter)
        for row in claims.claims_over_time(self.db, line.filters, line.step, item, condition):
            values[row.relation][row.day] = row.posts
        series = [
            Series(
                label,
                wording.name(label),
                colour,
                [values[label][p.start] if p.collected else None for p in line.periods.values()],
            )
            for label, colour in wording.RELATION_COLOURS.items()
            if label in values and relation in ("", label)
        ]
        shown = {claims.claim_series(row.item, row.relation, row.condition) for row in rows}
        spikes = [row for row in self.signals if row.series in shown]
        return Chart(line, series, f"Claims a {line.step}", spikes) if series else None

    def quitting(self, smallest: int) -> Quitting:
        """Leaves out each count that is under `smallest`."""
        db, filters = self.db, self.filters
        authors = {row.status: row.authors for row in quitting.statuses(db, filters)}
        moves = {(row.before, row.after): row.moves for row in quitting.moves(db, filters)}
        posts: dict[str, int] = {}
        profile: dict[str, dict[str, dict[str, float]]] = {}
        for row in quitting.profiles(db, filters):
            if row.posts >= smallest:
                posts[row.status] = row.posts
                profile.setdefault(row.group, {}).setdefault(row.feature, {})[row.status] = row.mean
        features = {name: means for group in profile.values() for name, means in group.items()}
        widest = sorted(features, key=lambda name: -_spread(features[name]))[:CONTRASTS]
        return Quitting(
            {status: count for status, count in authors.items() if count >= smallest},
            Matrix([*STAGES], [*STAGES], {k: n for k, n in moves.items() if n >= smallest}),
            posts,
            profile,
            {name: features[name] for name in widest if _spread(features[name])},
        )


def _spread(means: Mapping[str, float]) -> float:
    """Counts vary as their square roots do, so rare and common words compare on this scale."""
    return float(max(means.values()) ** 0.5 - min(means.values()) ** 0.5)
