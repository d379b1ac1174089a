"""Decides which series spiked on a day. It reads no store and no clock."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from statistics import median

from smokewatch.analytics.days import shift
from smokewatch.analytics.sources import MIN_HISTORY, Collection
from smokewatch.settings.signals import SignalsSettings

WINDOW = 56  # days of history
GUARD = 2  # the last days are left out, so that a slow rise does not become its own baseline
# Until a new lexicon has this many days behind it, the posts that only it finds are not counted.
SETTLING = MIN_HISTORY + GUARD

# A day with under this share of the usual traffic was cut short, whatever the source says.
THIN = 0.25
BUSY = 20  # posts a day, below which a thin day can be chance

type Counts = Mapping[date, Mapping[str, int]]  # independent posts, by day and series


@dataclass(frozen=True)
class Stream:
    collection: Collection
    counts: Counts
    lexicon_changes: Sequence[date] = ()
    # Given a day, and the day of a change: the posts that only the new terms found, by series.
    newly_matched: Callable[[date, date], Mapping[str, int]] = lambda day, change: {}


@dataclass(frozen=True)
class Spike:
    series: str
    observed: int
    expected: float
    p_value: float
    collections: list[Collection]  # those that were tested


def history_days(collection: Collection, day: date) -> list[date]:
    """The days that this one is compared with: none, if they are too few."""
    earlier = sorted({shift(day, -age) for age in range(1, WINDOW + 1)} - {day})
    days = [past for past in earlier if collection.is_history(past)]
    traffic = collection.seen or collection.posts
    if days and (usual := median(traffic.get(past, 0) for past in days)) >= BUSY:
        days = [past for past in days if traffic.get(past, 0) >= THIN * usual]
    guarded = [past for past in days if (day - past).days > GUARD]
    if len(guarded) >= 2 * MIN_HISTORY:
        return guarded
    return days if len(days) >= MIN_HISTORY else []


def spikes(day: date, streams: Sequence[Stream], settings: SignalsSettings) -> list[Spike]:
    """Each source is compared with its own past, so one that starts or stops moves nothing."""
    tested = [
        (stream, days)
        for stream in streams
        if stream.collection.exposure(day) and (days := history_days(stream.collection, day))
    ]
    observed: Counter[str] = sum((_counted(stream, day) for stream, _ in tested), Counter())
    names = sorted(name for name, posts in observed.items() if posts >= settings.min_posts)
    if not names:
        return []

    import numpy as np

    from smokewatch.analytics.forecast import History, forecast

    histories, in_all = [], observed.copy()
    for stream, days in tested:
        rows = [stream.counts.get(past, {}) for past in days]
        for row in rows:
            in_all.update(row)
        exposure = np.array([*map(stream.collection.exposure, days)]) / stream.collection.exposure(
            day
        )
        changes = [change for change in stream.lexicon_changes if days[0] < change]
        histories.append(
            History(
                counts=np.array([[row.get(name, 0) for row in rows] for name in names], float),
                ages=np.array([(day - past).days for past in days]),
                exposure=exposure,
                weekday=day.weekday(),
                lexicon_changes=[age for c in changes if (age := (day - c).days) > SETTLING],
                sample=min(1 / float(np.median(exposure)), 1),
            )
        )
    totals = np.array([observed[name] for name in names], float)
    expected, chances = forecast(histories, totals, settings.alpha)

    # Benjamini and Hochberg's rule, over every series that is common enough ever to be tested.
    family = sum(posts >= settings.min_posts for posts in in_all.values())
    ranked = enumerate(sorted(chances), 1)
    limit = max((p for rank, p in ranked if p <= settings.alpha * rank / family), default=-1)
    return [
        Spike(
            series=name,
            observed=observed[name],
            expected=round(float(mean), 2),
            p_value=float(f"{chance:.2g}"),
            collections=[stream.collection for stream, _ in tested],
        )
        for name, mean, chance in zip(names, expected, chances, strict=True)
        if chance <= limit and observed[name] >= settings.min_ratio * mean
    ]


def _counted(stream: Stream, day: date) -> Counter[str]:
    counts = Counter(stream.counts.get(day, {}))
    if recent := [c for c in stream.lexicon_changes if 0 <= (day - c).days <= SETTLING]:
        counts -= Counter(stream.newly_matched(day, min(recent)))
    return counts
