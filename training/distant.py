"""Examples from sets that were labelled for another purpose, and so say less than ours.

Where a source leaves the level open, the target is the set of levels that it allows.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from smokewatch.models.cleaning import clean
from training.corpus import Example, bluesky, read_set

GREEN = ("green",)
LONGEST = 115  # words that fit a window
SELF_HARM = re.compile(
    r"suicid|\bkms\b|(kill|hang|shoot|cut|hurt|harm|off)\w* my ?self|self.?harm|overdos"
    r"|\bend(ing)? (it|my life|everything|things)|tak\w+ my (own )?life"
    r"|(want to|wanna|wanting to|ready to|rather) (just )?(die|be dead)|wish i (was|were) dead"
    r"|(don'?t|not) (want to|wanna) (live|be alive|exist|be here|wake up)"
)
SUBSTANCES = re.compile(
    r"smok|cig|vap[ei]|nicotin|tobac|hookah|shisha|juul|weed|\bpot\b|mariju|cannab|drug|\bhigh\b"
    r"|heroin|cocaine|\bmeth\b|blunt|stoned|overdos|pills"
)
OFF_TOPIC = {
    "category": ("unrelated",),
    "product": ("none",),
    "status": ("unknown",),
    "relapse": ("no",),
}


def off_topic(text: str, severity: tuple[str, ...], weight: float = 1.0) -> Example:
    """An example from outside our subject, which also shows what `unrelated` looks like."""
    known = {} if SUBSTANCES.search(text) else OFF_TOPIC
    weights = dict.fromkeys(known, 0.15) | {"severity": weight}
    return Example(text, {**known, "severity": severity}, weights)


def opening(text: str) -> str:
    return " ".join(clean(text).split()[:LONGEST])


def everyday(data: Path) -> Iterator[Example]:
    """Ordinary comments and posts."""
    rows = read_set(data, "distant/everyday") + read_set(data, "unlabelled/tweets")[::4]
    for row in rows + bluesky(data, kept_back=False) * 3:
        if not SELF_HARM.search(text := clean(row["text"])):
            yield off_topic(text, GREEN, 0.7)


def stress(data: Path) -> Iterator[Example]:
    for row in read_set(data, "human/dreaddit"):
        if not SELF_HARM.search(text := opening(row["text"])):
            yield off_topic(text, (row["severity"],), 0.7)


def supportive_replies(data: Path) -> Iterator[Example]:
    for row in read_set(data, "human/cssrs_posts_gaur"):
        if row["severity"] == "green":
            yield off_topic(opening(row["text"]), GREEN, 0.7)
