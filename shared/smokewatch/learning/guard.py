"""Decides which corrections a version may hold."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from smokewatch.labels import HEADS, Head
from smokewatch.learning.lessons import Lesson, targets
from smokewatch.learning.reference import Comparison, Reference
from smokewatch.learning.replay import Replay, recipe_of
from smokewatch.learning.weights import HeadWeights, Weights
from smokewatch.models import decide

Limit = Head | Literal["urgency"]

MOST_POINTS_LOST = 1.0
# The reference posts are clear cases, so real ones change label sooner than they do. These two
# limits are on probabilities, which show the harm earlier.
MOST_SURENESS_LOST = 0.01  # on average
MOST_URGENCY_GAINED = 0.03  # by any harmless post
# Once corrections have broken a limit, those that are kept may use only this much of the room that
# was left. They are suspect, and later, good ones may need it.
SECOND_CHANCE = 0.5
# Each round drops the corrections with at least this share of the worst one's blame. The share
# falls, so that a large file takes few rounds; after the last, whole heads are dropped.
BLAME_SHARES = (0.5, 0.5, 0.4, 0.3, 0.2, 0.1, 0.1, 0.05, 0.02, 0.01)

LOWERS = "Learning never lowers a post that the bundled model calls red or crisis."
ALARMS = "It would push harmless posts of the reference set towards an urgent alert."
HARMS = "It would make the model worse at {head} on the reference set."


@dataclass(frozen=True)
class Candidate:
    lessons: Sequence[Lesson]
    weights: Weights
    replays: Mapping[Head, Replay]
    comparison: Comparison


def lowers_urgent(lesson: Lesson) -> bool:
    """Whether `decide` would overrule this label however well it was learned."""
    if lesson.head != "severity":
        return False
    levels = HEADS["severity"]
    own = levels.index(decide(lesson.example.reading).severity)
    return own >= levels.index("red") and levels.index(lesson.label) < own


class Guard:
    """Serves one round of learning, and notes in `refused` what it turned away."""

    def __init__(self, reference: Reference, in_force: Weights) -> None:
        self._reference = reference
        self._fitted = {(head, w.recipe.tobytes()): w for head, w in in_force.heads.items()}
        self.refused: dict[Lesson, str] = {}

    def admit(self, standing: Sequence[Lesson], new: Sequence[Lesson]) -> Candidate:
        """The replay of all the lessons, less the fewest that we can find to blame for a loss."""
        # What once passed may fail when some of it is forgotten, or under another bundled model.
        before = self._settle(standing, set(standing), {})
        lessons = [*before.lessons, *new]
        return self._settle(lessons, set(new), _strains(before.comparison)) if new else before

    def _settle(
        self, lessons: Sequence[Lesson], suspects: Collection[Lesson], start: Mapping[Limit, float]
    ) -> Candidate:
        allowed: dict[Limit, float] = {}
        for attempt in count():
            candidate = self._candidate(lessons)
            strains = _strains(candidate.comparison)
            broken = [limit for limit, strain in strains.items() if strain > allowed.get(limit, 1)]
            if not broken:
                break
            for limit in broken:
                used = max(start.get(limit, 0), 0)
                allowed[limit] = used + (1 - used) * SECOND_CHANCE
                reason = ALARMS if limit == "urgency" else HARMS.format(head=limit)
                for lesson in self._culprits(candidate, limit, suspects, attempt):
                    self.refused.setdefault(lesson, reason)
            lessons = [lesson for lesson in lessons if lesson not in self.refused]
        return candidate

    def _candidate(self, lessons: Sequence[Lesson]) -> Candidate:
        heads: dict[Head, HeadWeights] = {}
        replays = {}
        for head, wanted in targets(lessons).items():
            replays[head] = Replay(head, wanted, self._reference.embeddings)
            key = head, recipe_of(wanted).tobytes()
            if key not in self._fitted:
                self._fitted[key] = replays[head].weights()
            heads[head] = self._fitted[key]
        weights = Weights(heads)
        return Candidate(lessons, weights, replays, self._reference.compare(weights))

    def _culprits(
        self, candidate: Candidate, limit: Limit, suspects: Collection[Lesson], attempt: int
    ) -> list[Lesson]:
        """At least one of the suspects."""
        comparison = candidate.comparison
        harmed: dict[Head, NDArray[np.bool_]]
        if limit == "urgency":
            harmed = {"severity": comparison.urgency > comparison.urgency.max() / 2}
        else:
            wrong = comparison.right[limit] < 0
            # The category can overrule the product and the status, so may be behind their losses.
            harmed = {"category": wrong} if limit != "severity" else {}
            harmed[limit] = wrong | (comparison.sureness[limit] < 0)
        blame: defaultdict[Lesson, float] = defaultdict(float)
        for head in sorted(harmed.keys() & candidate.replays.keys()):
            replay = candidate.replays[head]
            shifts = comparison.shifts[head] * harmed[head][:, None]
            influence = replay.influence(self._reference.examples, shifts)
            for target, amount in zip(replay.targets, influence.tolist(), strict=True):
                if target.lesson in suspects:
                    blame[target.lesson] += amount
        worst = max(blame.values(), default=0)
        if attempt >= len(BLAME_SHARES) or worst <= 0:
            return list(blame) or [lesson for lesson in candidate.lessons if lesson in suspects]
        least = worst * BLAME_SHARES[attempt]
        return [lesson for lesson, amount in blame.items() if amount >= least]


def _strains(comparison: Comparison) -> dict[Limit, float]:
    """The share of each limit that a candidate uses."""
    strains: dict[Limit, float] = {"urgency": float(comparison.urgency.max()) / MOST_URGENCY_GAINED}
    for head, points in comparison.points.items():
        sureness = float(comparison.sureness[head].mean())
        strains[head] = max(-points / MOST_POINTS_LOST, -sureness / MOST_SURENESS_LOST)
    return strains
