"""Judges the item-condition pairs in a text."""

from smokewatch.claims import find_pairs
from smokewatch.labels import RELATIONS, Relation
from smokewatch.models.calibration import Calibration, Vector
from smokewatch.models.cleaning import mark_pair
from smokewatch.models.encoder import Encoder
from smokewatch.verdict import Claim


def likeliest_relation(logits: Vector, calibration: Calibration) -> tuple[Relation, float]:
    chances = calibration.probabilities(logits, "relation")[1:]  # without NONE
    return RELATIONS[int(chances.argmax())], float(chances.max())


def weigh_claims(text: str, encoder: Encoder) -> list[tuple[Claim, float]]:
    """Each possible claim with its probability. Of several wordings, the likeliest stands."""
    best: dict[tuple[str, str], tuple[Claim, float]] = {}
    for item, condition in find_pairs(text):
        marked = mark_pair(text, (item.start, item.end), (condition.start, condition.end))
        logits = encoder.encode(marked, pair=True).logits[0]
        relation, chance = likeliest_relation(logits, encoder.calibration)
        key = item.group, condition.group
        if key not in best or chance > best[key][1]:
            claim = Claim(
                item=item.text,
                condition=condition.text,
                relation=relation,
                item_group=item.group,
                condition_group=condition.group,
            )
            best[key] = claim, chance
    return list(best.values())


def find_claims(text: str, encoder: Encoder) -> tuple[Claim, ...]:
    threshold = encoder.calibration.thresholds.claim
    return tuple(claim for claim, chance in weigh_claims(text, encoder) if chance >= threshold)
