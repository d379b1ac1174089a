"""Sets smokewatch's spike test beside episomer's, on simulated streams or on a monitor's data.

    python benchmarks/signals.py [--seed 1] [--streams 30]
    python benchmarks/signals.py --data-dir DIR

episomer's test is written here from a description of its alert.R, with its default settings.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from scipy.stats import t

from smokewatch.analytics.filters import Filters
from smokewatch.analytics.signals import signals
from smokewatch.analytics.sources import Collection, archive_shares
from smokewatch.analytics.spikes import Stream, spikes
from smokewatch.analytics.volume import span, volume
from smokewatch.settings.root import load_settings
from smokewatch.settings.signals import SignalsSettings
from smokewatch.work import Context

FIRST = date(2026, 1, 5)
DAYS, WARM_UP, SERIES = 150, 28, 20
SIZES = (2, 3, 5, 10)  # an outbreak's peak, in standard deviations of its series
SHAPES = ((1,), (1, 0.5), (0.5, 1, 0.5), (0.3, 0.6, 1, 0.6, 0.3))


def episomer(counts: np.ndarray, alpha: float = 0.025, n: int = 7) -> np.ndarray:
    """Which days signal, given raw counts by series and day, with zero for a missing day."""
    windows = np.lib.stride_tricks.sliding_window_view(counts[:, :-1], n, axis=1).astype(float)
    others = np.stack([np.delete(windows, i, axis=2).std(axis=2, ddof=1) for i in range(n)], axis=2)
    limit = t.ppf(0.95, n - 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        residual = (windows - windows.mean(axis=2, keepdims=True)) / (others * np.sqrt(1 - 1 / n))
        weights = np.where(residual > limit, (limit / residual) ** 4, 1)
    weights *= n / weights.sum(axis=2, keepdims=True)
    mean = (weights * windows).mean(axis=2)
    deviation = np.sqrt((weights * (windows - mean[..., None]) ** 2).sum(axis=2) / (n - 1))
    threshold = mean + t.ppf(1 - alpha, n - 1) * deviation * np.sqrt(1 + 1 / n)
    return np.pad(counts[:, n:] > threshold, ((0, 0), (n, 0)))


@dataclass
class Simulated:
    counts: np.ndarray
    seen: np.ndarray | None
    collected: np.ndarray  # the share of each day
    outbreaks: list[tuple[int, slice, int]]  # series, days, size


def simulate(chance: np.random.Generator, *, denominator: bool) -> Simulated:
    days = np.arange(DAYS)
    weekend = days % 7 >= 5
    growth = np.exp(chance.uniform(-0.3, 0.9) * days / DAYS)
    traffic = growth * np.where(weekend, chance.uniform(0.6, 1.1), 1)
    traffic *= chance.lognormal(0, 0.08, DAYS)
    collected = np.ones(DAYS)
    for start in chance.integers(WARM_UP, DAYS - 8, 2):
        end = start + chance.integers(1, 6)
        collected[start:end] = 0
        collected[[start - 1, end]] *= chance.uniform(0.1, 1, 2)

    level = np.exp(chance.uniform(np.log(1), np.log(500), (SERIES, 1)))
    cycle = np.where(weekend, chance.lognormal(0, 0.25, (SERIES, 1)), 1)
    drift = np.exp(chance.normal(0, 0.015, (SERIES, DAYS)).cumsum(axis=1))
    # Log-normal swings, which are not the gamma that smokewatch's test assumes.
    swing = chance.uniform(0.05, 0.35, (SERIES, 1))
    mean = level * cycle * drift * traffic
    rate = mean * chance.lognormal(-(swing**2) / 2, swing, (SERIES, DAYS))
    deviation = np.sqrt(mean + (swing * mean) ** 2)

    outbreaks = []
    for series in range(SERIES):
        size, shape = chance.choice(SIZES), np.array(SHAPES[chance.integers(len(SHAPES))])
        start = chance.integers(WARM_UP, DAYS - len(shape))
        during = slice(start, start + len(shape))
        rate[series, during] += size * shape * deviation[series, during]
        if collected[during].any():
            outbreaks.append((series, during, int(size)))
    counts = chance.poisson(rate * collected)
    seen = chance.poisson(1e6 * traffic * collected) if denominator else None
    return Simulated(counts, seen, collected, outbreaks)


def smokewatch(stream: Simulated, settings: SignalsSettings) -> np.ndarray:
    """Each stream is read as an archive, so the test is not told where the outages are."""
    days = {FIRST + timedelta(n): n for n in range(DAYS) if stream.counts[:, n].any()}
    posts = {day: int(stream.counts[:, n].sum()) for day, n in days.items()}
    seen = None if stream.seen is None else {day: int(stream.seen[n]) for day, n in days.items()}
    collection = Collection("s", posts=posts, seen=seen, shares=archive_shares(seen or posts))
    counts = {
        day: {str(series): count for series, count in enumerate(stream.counts[:, n].tolist())}
        for day, n in days.items()
    }
    flagged = np.zeros(stream.counts.shape, bool)
    for day, n in days.items():
        if n >= WARM_UP:
            for spike in spikes(day, [Stream(collection, counts)], settings):
                flagged[int(spike.series), n] = True
    return flagged


def score(streams: list[Simulated], test: Callable[[Simulated], np.ndarray]) -> str:
    false_alarms = quiet_days = 0
    found = defaultdict(list)
    for stream in streams:
        flagged = test(stream)
        quiet = np.tile((stream.collected > 0) & (np.arange(DAYS) >= WARM_UP), (SERIES, 1))
        for series, during, size in stream.outbreaks:
            quiet[series, during] = False
            found[size].append(flagged[series, during].any())
        false_alarms += (flagged & quiet).sum()
        quiet_days += quiet.sum()
    shares = [np.mean(found[size]) for size in SIZES] + [np.concatenate([*found.values()]).mean()]
    return f"{1000 * false_alarms / quiet_days:.1f} | " + " | ".join(f"{s:.0%}" for s in shares)


def compare_simulated(seed: int, number: int, alphas: list[float]) -> None:
    chance = np.random.default_rng(seed)
    streams = [simulate(chance, denominator=n % 2 == 0) for n in range(number)]
    print(f"{number} streams, {sum(len(stream.outbreaks) for stream in streams)} outbreaks")
    print(f"| Test | False alarms in 1,000 | {' | '.join(f'{size} SD' for size in SIZES)} | All |")
    for alpha in (0.025, 0.005, 0.001, 0.0001):
        result = score(streams, lambda stream, alpha=alpha: episomer(stream.counts, alpha))
        print(f"| episomer, α = {alpha} | {result} |")
    for settings in (SignalsSettings(alpha=alpha) for alpha in alphas):
        result = score(streams, lambda stream, settings=settings: smokewatch(stream, settings))
        print(f"| smokewatch, alpha = {settings.alpha} | {result} |", flush=True)


def compare_stored(data_dir: Path) -> None:
    """Both tests on the categories and products of what a monitor has stored."""
    context = Context(load_settings(data_dir=data_dir))
    with context.store.read() as db:
        period, ours = span(db), signals(db, Filters())
        rows = {by: volume(db, Filters(), by) for by in ("category", "product")}
    daily = defaultdict(lambda: np.zeros((period.last - period.first).days + 1))
    for by, some in rows.items():
        for row in (row for row in some if row.series != "none"):
            daily[f"{by}:{row.series}"][(row.day - period.first).days] = row.posts
    counts = np.array(list(daily.values()))
    theirs = episomer(counts)
    sizes = Counter(np.minimum(counts[theirs], 5).astype(int).tolist())
    print(f"{period.posts} posts from {period.first} to {period.last}")
    print(f"episomer: {theirs.sum()} signals on {theirs.any(axis=0).sum()} days.", end=" ")
    print(f"By posts on the day (5 is 5 or more): {sorted(sizes.items())}")
    print(f"smokewatch: {len(ours)} signals on {len({row.day for row in ours})} days")
    for row in reversed(ours):
        index = (row.day - period.first).days
        both = row.series in daily and theirs[list(daily).index(row.series), index]
        print(row.day, row.series, row.observed, row.expected, "(episomer too)" if both else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--streams", type=int, default=30)
    parser.add_argument("--alpha", type=float, nargs="+", default=[SignalsSettings().alpha, 0.3])
    parser.add_argument("--data-dir", type=Path)
    arguments = parser.parse_args()
    if arguments.data_dir:
        compare_stored(arguments.data_dir)
    else:
        compare_simulated(arguments.seed, arguments.streams, arguments.alpha)


if __name__ == "__main__":
    main()
