"""The geometry of the charts, which templates/dashboard/charts.html draws as SVG.

Drawn here, a chart needs no script, so the same one serves the pages and the report. Positions are
percentages of the plot: it stretches to any width while its lettering keeps its size.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from smokewatch.analytics.signals import SignalRow
from smokewatch_services.web.dashboard import wording
from smokewatch_services.web.dashboard.timeline import Timeline

WIDEST_COLUMN = 8  # percent
MOST_LABELS = 7
MOST_NOTES = 6
STRIDES = {
    "day": (1, 2, 7, 14, 28, 56, 119),
    "week": (1, 2, 4, 8, 13, 26, 52, 104, 208),
    "month": (1, 2, 3, 6, 12, 24, 60, 120),
}
SHADES = 5


class Series(NamedTuple):
    key: str  # as a signal names it
    name: str
    colour: int
    values: list[float | None]  # one for each period; None where it is not known


class Tick(NamedTuple):
    at: float
    label: str


class Path(NamedTuple):
    colour: int
    faded: bool
    outline: str


class Band(NamedTuple):
    x: float
    width: float


@dataclass(frozen=True)
class Plot:
    """Stacked columns on one scale."""

    series: list[Series]
    paths: list[Path]
    y_ticks: list[Tick]
    signals: list[tuple[float, float]]
    summary: str


class Chart:
    def __init__(
        self,
        timeline: Timeline,
        series: list[Series],
        unit: str,
        signals: Sequence[SignalRow] = (),
        *,
        counts: bool = True,
        stacked: bool = True,
    ) -> None:
        self.timeline, self.series, self.unit, self.stacked = timeline, series, unit, stacked
        self._counts = counts
        periods = list(timeline.periods.values())
        self.slot = 100 / len(periods)
        self.faded = [counts and period.partial for period in periods]

        if not stacked:
            signals = [row for row in signals if any(row.series == one.key for one in series)]
        self.notes = [list(period.notes) for period in periods]
        for row in signals:
            self.notes[timeline.place(row.day)].append(
                f"Signal. {wording.series_name(row.series)}, {row.observed:,} where "
                f"{wording.amount(row.expected)} were expected"
            )
        for notes in self.notes:
            if len(notes) > MOST_NOTES:
                notes[MOST_NOTES - 1 :] = [f"And {len(notes) - MOST_NOTES + 1} more"]
        self.plots = [
            self._plot(some, [row for row in signals if stacked or row.series == some[0].key])
            for some in ([series] if stacked else [[one] for one in series])
        ]

        unknown = [(n, n + 1) for n, value in enumerate(series[0].values) if value is None]
        gaps = [(timeline.position(gap.start), timeline.position(gap.end)) for gap in timeline.gaps]
        self.gaps = self._bands([*unknown, *gaps])
        self.changes = sorted({self._x(timeline.place(c.day)) for c in timeline.lexicon_changes})
        self.x_ticks = self._x_ticks()

    def _x(self, columns: float) -> float:
        return round(columns * self.slot, 2)

    def _plot(self, series: list[Series], signals: list[SignalRow]) -> Plot:
        columns = zip(*(one.values for one in series), strict=True)
        totals = [sum(value or 0 for value in column) for column in columns]
        scale = y_scale(max(totals), 5 if self.stacked else 3, whole=self._counts)

        def y(value: float) -> float:
            return round(100 - 100 * value / scale[-1], 2)

        width = round(min(0.8 * self.slot, WIDEST_COLUMN), 3)
        paths, stack = [], [0.0] * len(totals)
        for one in series:
            boxes: defaultdict[bool, str] = defaultdict(str)
            for n, value in enumerate(one.values):
                if value:
                    left, foot = (n + 0.5) * self.slot - width / 2, y(stack[n])
                    stack[n] += value
                    boxes[self.faded[n]] += f"M{left:.2f} {foot}V{y(stack[n])}h{width}V{foot}z"
            paths += [Path(one.colour, faded, outline) for faded, outline in boxes.items()]

        marked = sorted({self.timeline.place(row.day) for row in signals})
        peak = list(self.timeline.periods.values())[totals.index(max(totals))]
        return Plot(
            series,
            paths,
            [Tick(y(value), f"{value:,.10g}") for value in scale],
            [(self._x(n + 0.5), y(totals[n])) for n in marked],
            f"{self.unit}. The highest is {wording.amount(max(totals))}: {peak.label}.",
        )

    def _bands(self, stretches: Iterable[tuple[float, float]]) -> list[Band]:
        joined: list[list[float]] = []
        for start, end in sorted(stretches):
            if joined and start <= joined[-1][1]:
                joined[-1][1] = max(joined[-1][1], end)
            else:
                joined.append([start, end])
        # However short, a gap can be seen.
        return [Band(self._x(start), max(self._x(end - start), 0.15)) for start, end in joined]

    def _x_ticks(self) -> list[Tick]:
        starts, step = list(self.timeline.periods), self.timeline.step
        stride = next((s for s in STRIDES[step] if len(starts) <= s * MOST_LABELS), len(starts))

        def on_tick(place: int, start: date) -> bool:
            if step == "month":
                return (start.year * 12 + start.month - 1) % stride == 0
            return (place if step == "week" else start.toordinal() - 1) % stride == 0

        def label(start: date) -> str:
            if step == "month":
                return str(start.year) if stride >= 12 else f"{start:%b} {start.year}"
            same_year = starts[0].year == starts[-1].year
            return f"{start.day} {start:%b}" if same_year else wording.day(start)

        return [Tick(self._x(n + 0.5), label(s)) for n, s in enumerate(starts) if on_tick(n, s)]


def y_scale(highest: float, most_steps: int, *, whole: bool) -> list[float]:
    """Round values from zero to the first that is not below the highest."""
    least = max(highest / most_steps, 1 if whole else 0) or 1
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * 0.999999)
    return [step * n for n in range(max(math.ceil(highest / step - 1e-6), 1) + 1)]


@dataclass(frozen=True)
class Matrix:
    """A table of counts, with a darker cell for a larger one."""

    rows: list[str]
    columns: list[str]
    cells: Mapping[tuple[str, str], int]

    @classmethod
    def of_largest(cls, cells: Mapping[tuple[str, str], int], most: int) -> Matrix:
        """The rows with the largest sums, and the columns that are largest within those."""
        down: Counter[str] = Counter()
        across: Counter[str] = Counter()
        for (row, _), count in cells.items():
            down[row] += count
        rows = [row for row, _ in down.most_common(most)]
        for (row, column), count in cells.items():
            across[column] += count * (row in rows)
        columns = [column for column, _ in (+across).most_common(most)]
        kept = {key: n for key, n in cells.items() if key[0] in rows and key[1] in columns}
        return cls([row for row in rows if any(key[0] == row for key in kept)], columns, kept)

    def shade(self, count: int) -> int:
        return math.ceil(SHADES * math.sqrt(count / max(self.cells.values())))
