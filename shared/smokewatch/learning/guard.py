"""Decides which corrections a version may hold."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from smokewatch.labels import HEADS, Head
from smokewatch.learning.lessons import Lesson, targets
from smokewatch.learning.reference import Comparison, Harm, Reference
from smokewatch.learning.replay import Replay, recipe_of
from smokewatch.learning.weights import HeadWeights, Weights
from smokewatch.models import decide

MOST_POINTS_LOST = 1.0
# Each round drops the corrections with at least this share of the worst one's blame. The share
# falls, so that a large file takes few rounds; after the last, whole heads are dropped.
BLAME_SHARES = (0.5, 0.5, 0.4, 0.3, 0.2, 0.1, 0.1, 0.05, 0.02, 0.01)

LOWERS = "Learning never lowers a post that the bundled model calls red or crisis."
ALARMS = "It would raise urgent alerts on harmless posts of the reference set."
HARMS = "It would make the model worse at {head} on the reference set."


@dataclass(frozen=True)
class Candidate:
    lessons: Sequence[Lesson]
    weights: Weights
    replays: Mapping[Head, Replay]
    comparison: Comparison


@dataclass(frozen=True)
class _Fault:
    head: Head
    reason: str
    harms: Sequence[Harm]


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
        self._fitted = dict(in_force.heads)
        self.refused: dict[Lesson, str] = {}

    def admit(self, standing: Sequence[Lesson], new: Sequence[Lesson]) -> Candidate:
        """The replay of all the lessons, less the fewest that we can find to blame for a loss."""
        # What once passed may fail when some of it is forgotten, or under another bundled model.
        before = self._settle(standing, set(standing), dict.fromkeys(HEADS, 0.0))
        lessons = [*before.lessons, *new]
        return self._settle(lessons, set(new), before.comparison.points) if new else before

    def _settle(
        self, lessons: Sequence[Lesson], suspects: Collection[Lesson], start: Mapping[Head, float]
    ) -> Candidate:
        floors = dict.fromkeys(HEADS, -MOST_POINTS_LOST)
        for attempt in count():
            candidate = self._candidate(lessons)
            faults = _faults(candidate.comparison, floors)
            if not faults:
                break
            for fault in faults:
                # Bad corrections must not use up the allowance that later, good ones may need.
                floors[fault.head] = min(start[fault.head], 0)
                for lesson in _culprits(candidate, fault, suspects, attempt):
                    self.refused.setdefault(lesson, fault.reason)
            lessons = [lesson for lesson in lessons if lesson not in self.refused]
        return candidate

    def _candidate(self, lessons: Sequence[Lesson]) -> Candidate:
        heads: dict[Head, HeadWeights] = {}
        replays = {}
        for head, wanted in targets(lessons).items():
            replays[head] = Replay(head, wanted, self._reference.embeddings)
            known = self._fitted.get(head)
            if known is None or not np.array_equal(known.recipe, recipe_of(wanted)):
                known = self._fitted[head] = replays[head].weights()
            heads[head] = known
        weights = Weights(heads)
        return Candidate(lessons, weights, replays, self._reference.compare(weights))


def _faults(comparison: Comparison, floors: Mapping[Head, float]) -> list[_Fault]:
    faults = [
        _Fault(head, HARMS.format(head=head), comparison.harms[head])
        for head in HEADS
        if comparison.points[head] < floors[head]
    ]
    if comparison.false_alarms:
        faults.insert(0, _Fault("severity", ALARMS, comparison.false_alarms))
    return faults


def _culprits(
    candidate: Candidate, fault: _Fault, suspects: Collection[Lesson], attempt: int
) -> list[Lesson]:
    """At least one suspect, if any is left that bears on the fault."""
    blame: defaultdict[Lesson, float] = defaultdict(float)
    # The category can overrule the product and the status, so it may be behind their losses.
    heads: set[Head] = {fault.head} if fault.head == "severity" else {fault.head, "category"}
    for head in sorted(heads & candidate.replays.keys()):
        names, replay = np.array(HEADS[head]), candidate.replays[head]
        shifts = np.array(
            [
                (names == getattr(harm.after, head)) * 1 - (names == getattr(harm.before, head))
                for harm in fault.harms
            ],
            np.float32,
        )
        influence = replay.influence([harm.example for harm in fault.harms], shifts)
        for target, amount in zip(replay.targets, influence.tolist(), strict=True):
            if target.lesson in suspects:
                blame[target.lesson] += amount
    worst = max(blame.values(), default=0)
    if attempt >= len(BLAME_SHARES) or worst <= 0:
        return list(blame) or [lesson for lesson in candidate.lessons if lesson in suspects]
    return [lesson for lesson, amount in blame.items() if amount >= worst * BLAME_SHARES[attempt]]
