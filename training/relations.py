"""Examples for the claim-pair head."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from smokewatch.claims import Pair, find_pairs
from smokewatch.evaluation import likeness
from smokewatch.models.cleaning import mark_pair
from smokewatch.models.outputs import NO_RELATION
from training.corpus import Example, Row, read_set

WEIGHTS = {"relation": 2.0}  # a pair has one output to learn from, where a post has five
# What each corpus's coarser labels may mean in ours.
MEANINGS = {
    "human/bear": {"HARM": ("CAUSE", "WORSEN", "UNSUIT")},
    "human/plant_disease": {"BENEF": ("BENEF", "PREVENT"), "CAUSE": ("CAUSE", "WORSEN")},
}


def marked(row: Row) -> str:
    return mark_pair(row["text"], row["item_span"], row["condition_span"])


def corpus_pairs(data: Path, name: str) -> Iterator[Example]:
    """A relation corpus without its test split."""
    for row in read_set(data, name):
        relation = row["relation"]
        if row["split"] != "test" and relation != "OTHER":
            # BEAR's NONE is only the absence of a label, and is often wrong.
            weight = 0.5 if relation == "NONE" else 1.0
            target = MEANINGS[name].get(relation, (relation,))
            yield Example(marked(row), {"relation": target}, {"relation": weight})


def candidate_pairs(row: Row) -> Iterator[tuple[Pair, str]]:
    """The pairs that the product would judge in a labelled post, each with its relation."""
    for pair in find_pairs(row["text"]):
        alike = partial(likeness, item=pair.item.text, condition=pair.condition.text)
        found = any(map(alike, row["claims"]))
        yield pair, max(row["claims"], key=alike)["relation"] if found else NO_RELATION


def spans_of(pair: Pair) -> tuple[tuple[int, int], tuple[int, int]]:
    return (pair.item.start, pair.item.end), (pair.condition.start, pair.condition.end)


def post_pairs(rows: Iterable[Row]) -> Iterator[Example]:
    """The candidates in labelled posts, and the labelled claims that no candidate covers."""
    for row in rows:
        text, pairs = row["text"], list(candidate_pairs(row))
        for pair, relation in pairs:
            yield Example(mark_pair(text, *spans_of(pair)), {"relation": (relation,)}, WEIGHTS)
        for claim in row["claims"]:
            if not any(likeness(claim, p.item.text, p.condition.text) for p, _ in pairs):
                found = [re.search(re.escape(claim[part]), text) for part in ("item", "condition")]
                if all(found):
                    marked_text = mark_pair(text, *(match.span() for match in found))
                    yield Example(marked_text, {"relation": (claim["relation"],)}, WEIGHTS)
