"""The model-written posts on which a candidate is compared with the bundled model."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from smokewatch.labels import HEADS, URGENT, Head
from smokewatch.learning.lessons import Example
from smokewatch.learning.weights import Weights
from smokewatch.models import Labels, Reading, decide

POSTS = Path(__file__).with_name("reference.jsonl")


@dataclass(frozen=True)
class Harm:
    """A reference post that the bundled model judged better than a candidate does."""

    example: Example
    before: Labels
    after: Labels


@dataclass(frozen=True)
class Comparison:
    """Always with the bundled model and never with the last version, so losses cannot add up."""

    points: dict[Head, float]  # of accuracy, gained
    harms: dict[Head, list[Harm]]
    false_alarms: list[Harm]  # newly and wrongly urgent


class Reference:
    def __init__(self, read: Callable[[Sequence[str]], list[Reading]]) -> None:
        self._rows = [json.loads(line) for line in POSTS.read_bytes().splitlines()]
        readings = read([row["text"] for row in self._rows])
        self._examples = [Example(reading) for reading in readings]
        self._bundled = [decide(reading) for reading in readings]
        self.embeddings = np.stack([reading.embedding for reading in readings])

    def compare(self, weights: Weights) -> Comparison:
        gained = dict.fromkeys(HEADS, 0)
        harms: dict[Head, list[Harm]] = {head: [] for head in HEADS}
        false_alarms = []
        for row, example, before in zip(self._rows, self._examples, self._bundled, strict=True):
            after = decide(example.reading, weights)
            for head in HEADS:
                change = (getattr(after, head) == row[head]) - (getattr(before, head) == row[head])
                gained[head] += change
                if change < 0:
                    harms[head].append(Harm(example, before, after))
            if after.severity in URGENT and URGENT.isdisjoint({before.severity, row["severity"]}):
                false_alarms.append(Harm(example, before, after))
        points = {head: 100 * posts / len(self._rows) for head, posts in gained.items()}
        return Comparison(points, harms, false_alarms)
