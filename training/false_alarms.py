"""Finds ordinary posts that a model takes for urgent, so that the next one can learn from them.

Posts from a suicide forum teach a model to distrust any sad or first-person voice. Real traffic
is almost all harmless, so even a small rate of such alarms would bury the true ones.
"""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from smokewatch.models import Classifier
from training.corpus import Example, Row, read_set
from training.distant import ACUTE, AMBER, GREEN, SELF_HARM, opening

SUSPICIOUS = 0.08  # the probability of red or crisis from which a post is worth training on
# Nobody has read these posts, so leave out any that could really be urgent.
GRAVE = re.compile(r"\b(die|dead|alive|living|worthless|vomit\w*|throwing up|toddler|ambulance)\b")


def bluesky(data: Path, *, kept_back: bool) -> list[Row]:
    """One half of the ordinary Bluesky posts. The half kept back measures false alarms."""
    rows = read_set(data, "unlabelled/bluesky")
    return [row for row in rows if zlib.crc32(row["id"].encode()) % 2 == kept_back]


def presumed_harmless(data: Path) -> Iterator[Example]:
    general = bluesky(data, kept_back=False) + read_set(data, "distant/everyday")
    general += read_set(data, "unlabelled/tweets")[1::12]
    personal = [
        row
        for row in read_set(data, "unlabelled/tobacco")
        if row["id"].startswith(("reddit", "quit")) and re.search(r"\bI\b", row["text"])
    ]
    for rows, levels in ((general, GREEN), (personal[::5], GREEN + AMBER)):
        for text in (opening(row["text"]) for row in rows):
            if not any(words.search(text) for words in (SELF_HARM, ACUTE, GRAVE)):
                yield Example(text, {"severity": levels})


def find_false_alarms(candidates: list[Example], model: Path) -> list[Example]:
    readings = Classifier(model, threads=1).read([example.text for example in candidates])
    return [
        example
        for example, reading in zip(candidates, readings, strict=True)
        if reading.probabilities["severity"][2:].sum() >= SUSPICIOUS
    ]
