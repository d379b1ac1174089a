"""How many posts a series should have on a day: a Bayesian negative binomial regression.

The log of the expected count is exposure + level + trend + weekday. Nobody knows a series'
overdispersion or the strength of its weekly cycle, so it is fitted under each of a grid of both,
and the fits are weighed by their evidence. That is what keeps a short history cautious.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, gammaln

type Array = NDArray[np.float64]


class Grid(NamedTuple):
    dispersion: Array  # the squared coefficient of variation of a day's true rate
    weight: Array  # before the evidence
    weekend: Array  # this and the next are prior standard deviations, on the log scale
    weekday: Array


_DISPERSIONS = {0.002: 3, 0.008: 3, 0.02: 3, 0.045: 3, 0.1: 3, 0.2: 2, 0.45: 1.5, 1: 1, 2.5: 0.5}
_CYCLES = [(0.05, 0.02), (0.5, 0.08), (0.5, 0.6)]  # none, a weekend, or each weekday on its own
FULL = Grid(*np.array([(*d, *cycle) for d in _DISPERSIONS.items() for cycle in _CYCLES]).T)
# Assumes next to no overdispersion, so it flatters any rise. It serves to rule most out cheaply.
ROUGH = Grid(*np.array([(0.002, 1, *cycle) for cycle in _CYCLES]).T)

# More prior standard deviations.
LEVEL = 10.0
TREND = 0.2  # over four weeks
DRIFT = 0.08  # of the level, from one fortnight to the next
LEXICON_STEP = 1.0

OUTLIER = 3.5  # standard deviations
STEPS = 5  # of Fisher scoring


@dataclass(frozen=True)
class History:
    """One source's earlier days, as seen from the day under test."""

    counts: Array  # series by day
    ages: NDArray[np.int64]  # days ago
    exposure: Array  # relative to that of the day under test
    weekday: int  # of the day under test, Monday being 0
    lexicon_changes: Sequence[int] = ()  # days ago
    sample: float = 1.0  # the share of a usual day that the day under test holds so far


def forecast(histories: Sequence[History], observed: Array, level: float) -> tuple[Array, Array]:
    """For each series: the count expected of all the sources, and the chance of `observed` or more.

    Both are exact only where that chance is under `level`.
    """
    capped = [replace(history, counts=_capped(history)) for history in histories]
    expected, chance = _average(capped, observed, ROUGH)
    if (rising := chance < 2 * level).any():
        some = [replace(history, counts=history.counts[rising]) for history in capped]
        expected[rising], chance[rising] = _average(some, observed[rising], FULL)
    return expected, chance


def _average(histories: Sequence[History], observed: Array, grid: Grid) -> tuple[Array, Array]:
    evidence, mean, spread = np.log(grid.weight), np.zeros(1), np.zeros(1)
    for history in histories:
        fit, expected, variance = _fit(history, grid)
        evidence, mean = evidence + fit, mean + expected
        # Part of a day swings more than a whole one. News reaches all sources at once, so their
        # swings add in full.
        swing = grid.dispersion / history.sample
        spread = spread + expected * np.sqrt(swing + variance + swing * variance)
    weights = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)
    chance = tail(observed[:, None], mean, (spread / mean) ** 2)
    return (weights * mean).sum(axis=1), (weights * chance).sum(axis=1)


def tail(observed: Array, mean: Array, dispersion: Array) -> Array:
    """The chance of `observed` or more, under a negative binomial."""
    return np.asarray(betainc(observed, 1 / dispersion, mean / (mean + 1 / dispersion)))


def _fit(history: History, grid: Grid) -> tuple[Array, Array, Array]:
    """By series and grid point: log evidence, the day's mean, and the variance of its log."""
    design, today, precision = _design(history, grid)
    # Half a post in all keeps a series that was never seen from being impossible.
    y = (history.counts + 0.5 * history.exposure / history.exposure.sum())[:, None, :]
    size = 1 / grid.dispersion[:, None]
    offset = np.log(history.exposure) + np.log(
        y.sum(axis=2, keepdims=True) / history.exposure.sum()
    )
    penalty = precision[:, :, None] * np.eye(design.shape[1])
    pairs = (design[:, :, None] * design[:, None, :]).reshape(len(design), -1)

    beta = np.zeros((len(y), *precision.shape))
    for _ in range(STEPS):
        mean = np.exp(offset + beta @ design.T)
        damping = size / (size + mean)
        information = ((mean * damping) @ pairs).reshape(*beta.shape, -1) + penalty
        score = ((y - mean) * damping) @ design - precision * beta
        beta += np.clip(np.linalg.solve(information, score[..., None])[..., 0], -1, 1)

    mean = np.exp(offset + beta @ design.T)
    likelihood = (
        gammaln(y + size) - gammaln(size) - size * np.log1p(mean / size) - y * np.log1p(size / mean)
    ).sum(axis=2)
    evidence = likelihood + 0.5 * (
        (np.log(precision) - precision * beta**2).sum(axis=2) - np.linalg.slogdet(information)[1]
    )
    level = y.sum(axis=2) / history.exposure.sum()
    variance = np.linalg.solve(information, np.broadcast_to(today, beta.shape)[..., None])[..., 0]
    return evidence, level * np.exp(beta @ today), variance @ today


def _design(history: History, grid: Grid) -> tuple[Array, Array, Array]:
    """The earlier days' rows, the row of the day under test, and each column's prior precision."""
    ages = np.append(history.ages, 0)
    weekdays = (history.weekday - ages) % 7
    columns: list[tuple[NDArray[np.generic], float | Array]] = [
        (np.ones(len(ages)), LEVEL),
        ((ages - history.ages.mean()) / 28, TREND),
        (weekdays >= 5, grid.weekend),
        *((weekdays == weekday, grid.weekday) for weekday in range(7)),
        *((ages > age, DRIFT) for age in (14, 28, 42)),
        *((ages >= age, LEXICON_STEP) for age in history.lexicon_changes),
    ]
    rows = np.column_stack([values for values, _ in columns]).astype(float)
    deviations = np.array([prior + np.zeros(len(grid.weight)) for _, prior in columns]).T
    return rows[:-1], rows[-1], deviations**-2.0


def _capped(history: History) -> Array:
    """The counts with earlier spikes cut down, so that one does not hide the next."""
    counts, ages = history.counts, history.ages
    rates = counts / history.exposure
    usual = np.repeat(np.median(rates, axis=1, keepdims=True), len(ages), axis=1)
    # A day is no outlier if its weekday is always high, or if the level has moved for good.
    for weekday in range(7):
        if (same := ages % 7 == weekday).sum() > 1:
            typical = np.sort(rates[:, same], axis=1)[:, (same.sum() - 1) // 2, None]
            usual[:, same] = np.maximum(usual[:, same], typical)
    latest = ages < ages.min() + 7
    usual[:, latest] = np.maximum(usual[:, latest], np.median(rates[:, latest], axis=1)[:, None])
    expected = usual * history.exposure
    noise = np.sqrt(expected + 1)
    scale = np.maximum(1.48 * np.median(np.abs(counts - expected) / noise, axis=1), 1)
    return np.asarray(np.minimum(counts, expected + OUTLIER * scale[:, None] * noise))
