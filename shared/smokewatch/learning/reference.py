"""The model-written posts on which a candidate is compared with the bundled model."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from smokewatch.labels import HEADS, SEVERITIES, URGENT, Head
from smokewatch.learning.lessons import Example
from smokewatch.learning.weights import Weights
from smokewatch.models import Reading, decide
from smokewatch.models.calibration import Vector

POSTS = Path(__file__).with_name("reference.jsonl")
_URGENT = np.isin(SEVERITIES, list(URGENT))


@dataclass(frozen=True)
class Comparison:
    """Always with the bundled model and never with the last version, so losses cannot add up.

    Each array has a row for each reference post.
    """

    shifts: Mapping[Head, Vector]  # in the probability of each label
    right: Mapping[Head, NDArray[np.int64]]  # 1 if newly right, -1 if newly wrong
    sureness: Mapping[Head, Vector]  # gained by the probability of the true label
    urgency: Vector  # gained by the chance of red or crisis, where the post is neither

    @property
    def points(self) -> dict[Head, float]:
        """Points of accuracy gained."""
        return {head: 100 * float(right.mean()) for head, right in self.right.items()}


class Reference:
    def __init__(self, read: Callable[[Sequence[str]], list[Reading]]) -> None:
        rows = [json.loads(line) for line in POSTS.read_bytes().splitlines()]
        self._readings = read([row["text"] for row in rows])
        self._truth = {head: np.array([row[head] for row in rows]) for head in HEADS}
        self._chances = _chances(self._readings)
        self._right = self._judge(None)
        self.examples = [Example(reading) for reading in self._readings]
        self.embeddings = np.stack([reading.embedding for reading in self._readings])

    def compare(self, weights: Weights) -> Comparison:
        adjusted = [
            replace(reading, probabilities=reading.probabilities | weights.adjust(reading))
            for reading in self._readings
        ]
        chances, right = _chances(adjusted), self._judge(weights)
        shifts = {head: chances[head] - self._chances[head] for head in HEADS}
        harmless = ~np.isin(self._truth["severity"], list(URGENT))
        return Comparison(
            shifts=shifts,
            right={head: right[head] - self._right[head] for head in HEADS},
            sureness={
                head: shifts[head][self._truth[head][:, None] == np.array(labels)]
                for head, labels in HEADS.items()
            },
            urgency=shifts["severity"][:, _URGENT].sum(axis=1) * harmless,
        )

    def _judge(self, weights: Weights | None) -> dict[Head, NDArray[np.int64]]:
        given = [decide(reading, weights) for reading in self._readings]
        return {
            head: (truth == [getattr(labels, head) for labels in given]).astype(np.int64)
            for head, truth in self._truth.items()
        }


def _chances(readings: Sequence[Reading]) -> dict[Head, Vector]:
    return {head: np.stack([reading.probabilities[head] for reading in readings]) for head in HEADS}
