"""Scores predicted labels against true ones. Every interval is at 95%."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from smokewatch.labels import SEVERITIES, URGENT

type Matrix = NDArray[np.int64]  # a row for each true label, a column for each predicted one
type ClaimFields = Mapping[str, str]  # item, condition and relation
Z = 1.959964
RESAMPLES = 2000
CONFIDENCE_EDGES = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.2f}-{self.high:.2f})"


@dataclass(frozen=True)
class LabelScores:
    """A figure is None when there is nothing to count it on."""

    support: int
    precision: Estimate | None
    recall: Estimate | None
    f1: Estimate | None


@dataclass(frozen=True)
class ConfidenceBand:
    low: float
    high: float
    posts: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class Reliability:
    """Whether labels given with a confidence of 0.8 are right 80% of the time."""

    error: float  # the mean gap between confidence and accuracy
    bands: list[ConfidenceBand]


@dataclass(frozen=True)
class TriageScores:
    flagged_f1: Estimate | None
    urgent_f1: Estimate | None
    distance: Estimate  # the mean number of levels by which a post is misplaced
    crisis_marked_urgent: Estimate | None
    crisis_marked_green: Estimate | None


@dataclass(frozen=True)
class Scores:
    posts: int
    accuracy: Estimate
    macro_f1: Estimate  # over the labels that occur among the true ones
    labels: dict[str, LabelScores]
    confusion: dict[str, dict[str, int]]  # true label, then predicted label
    calibration: Reliability | None
    triage: TriageScores | None


def share(hits: int, total: int) -> Estimate | None:
    """A proportion with Wilson's interval, which stays honest near 0 and 1."""
    if not total:
        return None
    middle = (hits + Z**2 / 2) / (total + Z**2)
    reach = Z * math.sqrt(hits * (total - hits) / total + Z**2 / 4) / (total + Z**2)
    value = hits / total
    return Estimate(
        value, min(max(middle - reach, 0.0), value), max(min(middle + reach, 1.0), value)
    )


def f1(hits: int, true: int, predicted: int) -> Estimate | None:
    """F1 is 2J / (1 + J) of a plain proportion J, the Jaccard index, whose interval it takes."""
    jaccard = share(hits, true + predicted - hits)
    return jaccard and Estimate(*(2 * j / (1 + j) for j in vars(jaccard).values()))


def label_scores(hits: int, true: int, predicted: int) -> LabelScores:
    return LabelScores(true, share(hits, predicted), share(hits, true), f1(hits, true, predicted))


def group_f1(
    truth: Sequence[str], predicted: Sequence[str], group: Collection[str]
) -> Estimate | None:
    """F1 of telling the labels in `group` from all others."""
    true, given = np.isin(truth, list(group)), np.isin(predicted, list(group))
    return f1(int((true & given).sum()), int(true.sum()), int(given.sum()))


def _with_resamples(matrix: Matrix) -> Matrix:
    """The matrix, then its bootstrap. Redrawing cells costs the same for any number of posts."""
    draws = np.random.default_rng(0).multinomial(
        matrix.sum(), matrix.ravel() / matrix.sum(), RESAMPLES
    )
    return np.concatenate([matrix[None], draws.reshape(-1, *matrix.shape)])


def _estimate(figures: NDArray[np.float64]) -> Estimate:
    low, high = np.percentile(figures[1:], [2.5, 97.5])
    return Estimate(float(figures[0]), float(low), float(high))


def _macro_f1(matrices: Matrix) -> Estimate:
    true, predicted = matrices.sum(axis=2), matrices.sum(axis=1)
    each = 2 * matrices.diagonal(axis1=1, axis2=2) / np.maximum(true + predicted, 1)
    return _estimate(each.sum(axis=1) / (true > 0).sum(axis=1))


def reliability(right: Sequence[bool], confidences: Sequence[float]) -> Reliability:
    hits, given = np.asarray(right), np.asarray(confidences)
    numbers = np.digitize(given, CONFIDENCE_EDGES[1:-1])
    bands = [
        ConfidenceBand(
            low=CONFIDENCE_EDGES[number],
            high=CONFIDENCE_EDGES[number + 1],
            posts=int((numbers == number).sum()),
            confidence=float(given[numbers == number].mean()),
            accuracy=float(hits[numbers == number].mean()),
        )
        for number in np.unique(numbers)
    ]
    gaps = sum(band.posts * abs(band.confidence - band.accuracy) for band in bands)
    return Reliability(gaps / len(given), bands)


def _triage(truth: Sequence[str], predicted: Sequence[str], matrices: Matrix) -> TriageScores:
    levels = np.arange(len(SEVERITIES))
    distances = np.abs(levels[:, None] - levels)
    green, amber, red, crisis = matrices[0, -1].tolist()
    crises = green + amber + red + crisis
    return TriageScores(
        flagged_f1=group_f1(truth, predicted, SEVERITIES[1:]),
        urgent_f1=group_f1(truth, predicted, URGENT),
        distance=_estimate((matrices * distances).sum(axis=(1, 2)) / len(truth)),
        crisis_marked_urgent=share(red + crisis, crises),
        crisis_marked_green=share(green, crises),
    )


def score(
    truth: Sequence[str],
    predicted: Sequence[str],
    labels: Sequence[str],
    confidences: Sequence[float] | None = None,
) -> Scores:
    """Score at least one post. `labels` lists every label that either side may use."""
    from sklearn.metrics import confusion_matrix  # slow to import, and `share` needs none of it

    matrix: Matrix = confusion_matrix(truth, predicted, labels=list(labels))
    accuracy = share(int(matrix.trace()), len(truth))
    if accuracy is None or matrix.sum() != len(truth):
        raise ValueError("every post needs a true and a predicted label from the list")
    matrices = _with_resamples(matrix)
    counts = zip(
        *(c.tolist() for c in (matrix.diagonal(), matrix.sum(1), matrix.sum(0))), strict=True
    )
    right = [true == given for true, given in zip(truth, predicted, strict=True)]
    return Scores(
        posts=len(truth),
        accuracy=accuracy,
        macro_f1=_macro_f1(matrices),
        labels={
            label: label_scores(hits, true, given)
            for label, (hits, true, given) in zip(labels, counts, strict=True)
        },
        confusion={
            label: dict(zip(labels, row, strict=True))
            for label, row in zip(labels, matrix.tolist(), strict=True)
        },
        calibration=None if confidences is None else reliability(right, confidences),
        triage=_triage(truth, predicted, matrices) if tuple(labels) == SEVERITIES else None,
    )


def _overlap(one: str, other: str) -> float:
    ours, theirs = (set(re.findall(r"\w+", phrase.lower())) for phrase in (one, other))
    return len(ours & theirs) / max(len(ours | theirs), 1)


def likeness(claim: ClaimFields, item: str, condition: str) -> float:
    """Above zero if the item and the condition each share a word with the claim's."""
    return _overlap(claim["item"], item) * _overlap(claim["condition"], condition)


def _count_right(true: Sequence[ClaimFields], predicted: Sequence[ClaimFields]) -> int:
    """How many predicted claims are right. Each true claim can be found only once."""
    unfound = list(true)
    for claim in predicted:
        same = [other for other in unfound if other["relation"] == claim["relation"]]
        alike = partial(likeness, item=claim["item"], condition=claim["condition"])
        if any(map(alike, same)):
            unfound.remove(max(same, key=alike))
    return len(true) - len(unfound)


def score_claims(
    truth: Sequence[Sequence[ClaimFields]], predicted: Sequence[Sequence[ClaimFields]]
) -> LabelScores:
    """Score each post's claims. One is right if it is like a true one, with the same relation."""
    hits = sum(_count_right(*post) for post in zip(truth, predicted, strict=True))
    return label_scores(hits, sum(map(len, truth)), sum(map(len, predicted)))
