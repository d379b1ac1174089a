"""From probabilities to labels. Pure functions: nothing here runs the encoder."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from smokewatch.labels import (
    ABOUT_TOBACCO,
    CATEGORIES,
    HEADS,
    PRODUCTS,
    SEVERITIES,
    STATUSES,
    URGENT,
    Category,
    Head,
    Product,
    Severity,
    Status,
)
from smokewatch.models.calibration import Thresholds, Vector


@dataclass(frozen=True, eq=False)
class Reading:
    """What the encoder makes of one text."""

    text: str = field(repr=False)
    embedding: Vector  # the mean of the layer under the first exit, scaled to length 1
    probabilities: dict[Head, Vector]  # calibrated, in the order of labels.HEADS
    relapse: float = 0.0
    thresholds: Thresholds = field(default_factory=Thresholds)


class Adapter(Protocol):
    """The online learner's hook."""

    @property
    def version(self) -> str: ...

    def adjust(self, reading: Reading) -> Mapping[Head, Vector]:
        """New probabilities for any of the heads. It is called from several threads at once."""


@dataclass(frozen=True)
class Labels:
    category: Category
    product: Product
    status: Status
    severity: Severity
    relapse: bool
    confidence: dict[Head, float]


def severity_of(probabilities: Vector, thresholds: Thresholds) -> Severity:
    """Decide by the chance of each level or worse, so doubt between red and crisis adds up."""
    _, amber, red, crisis = probabilities.tolist()
    if red + crisis >= thresholds.urgent:
        return "crisis" if crisis >= thresholds.crisis * (red + crisis) else "red"
    return "amber" if amber + red + crisis >= thresholds.flagged else "green"


def _likeliest[Label: str](
    labels: tuple[Label, ...], probabilities: Vector, allowed: Collection[Label]
) -> Label:
    return max(allowed, key=lambda label: float(probabilities[labels.index(label)]))


def decide(reading: Reading, adapter: Adapter | None = None) -> Labels:
    """Labels that agree with each other. An adapter cannot lower an urgent post."""
    chances = {**reading.probabilities, **(adapter.adjust(reading) if adapter else {})}
    severity = severity_of(chances["severity"], reading.thresholds)
    floor = severity_of(reading.probabilities["severity"], reading.thresholds)
    if floor in URGENT and SEVERITIES.index(severity) < SEVERITIES.index(floor):
        severity, chances["severity"] = floor, reading.probabilities["severity"]

    category = _likeliest(CATEGORIES, chances["category"], CATEGORIES)
    product: Product = "none"
    if category in ABOUT_TOBACCO:
        product = _likeliest(PRODUCTS, chances["product"], [p for p in PRODUCTS if p != "none"])
    status: Status = "unknown"
    if category not in ("advertisement", "unrelated"):
        status = _likeliest(STATUSES, chances["status"], STATUSES)
    relapse = category == "personal" and reading.relapse >= reading.thresholds.relapse
    if relapse:
        status = _likeliest(STATUSES, chances["status"], ("quitting", "current", "former"))

    given = zip(HEADS.items(), (category, product, status, severity), strict=True)
    confidence = {
        head: round(float(chances[head][labels.index(label)]), 4) for (head, labels), label in given
    }
    return Labels(category, product, status, severity, relapse, confidence)


def pool(windows: Vector, silent: int) -> Vector:
    """Average over windows, each counting by how far it is from the label that says nothing.

    One window that shows the author's status outweighs ten that do not.
    """
    if len(windows) == 1:
        return np.asarray(windows[0])
    weights = (1 - windows[:, silent]) ** 2 + 1e-6
    return np.asarray(weights @ windows / weights.sum(), dtype=np.float32)


def worst(windows: Vector, thresholds: Thresholds) -> Vector:
    """The severity probabilities of the most severe window."""

    def rank(window: Vector) -> tuple[int, float]:
        level = SEVERITIES.index(severity_of(window, thresholds))
        return level, float(window[max(level, 1) :].sum())

    return max(windows, key=rank)  # type: ignore[no-any-return]
