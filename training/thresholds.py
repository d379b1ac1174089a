"""Where a trained model draws its lines. docs/training.md says what each one does."""

from collections.abc import Sequence

from smokewatch.models.calibration import Thresholds

CRISIS_RECALL = 0.97
SURE = {
    "category": 0.8,
    "product": 0.7,
    "status": 0.7,
    "severity": 0.97,
    "relapse": 0.95,
    "relation": 0.88,
}


def thresholds_for(crises: Sequence[float]) -> Thresholds:
    """Takes each unseen crisis post's chance of being urgent.

    A fixed urgent threshold would let a model that is shyer of alarms miss more crises.
    """
    for hundredths in range(50, 0, -1):
        urgent = hundredths / 100
        if sum(chance >= urgent for chance in crises) >= CRISIS_RECALL * len(crises):
            return Thresholds(flagged=0.25, urgent=urgent, crisis=0.4, relapse=0.75, claim=0.35)
    raise ValueError(f"No threshold marks {CRISIS_RECALL:.0%} of the crisis posts urgent.")
