"""Examples from sets that were labelled for another purpose, and so say less than ours.

Where a source leaves the level open, the target is the set of levels that it allows.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from smokewatch.models.cleaning import clean
from training.augment import SENTENCE_END
from training.corpus import Example, read_set

GREEN, AMBER, URGENT, FLAGGED = (
    ("green",),
    ("amber",),
    ("red", "crisis"),
    ("amber", "red", "crisis"),
)
LONGEST = 115  # words that fit a window
SELF_HARM = re.compile(
    r"suicid|\bkms\b|(kill|hang|shoot|cut|hurt|harm|off)\w* my ?self|self.?harm|overdos"
    r"|\bend(ing)? (it|my life|everything|things)|tak\w+ my (own )?life"
    r"|(want to|wanna|wanting to|ready to|rather) (just )?(die|be dead)|wish i (was|were) dead"
    r"|(don'?t|not) (want to|wanna) (live|be alive|exist|be here|wake up)"
)
ACUTE = re.compile(r"blood|chest|breath|poison|swallow|hospital|\ber\b|seiz|faint|hopeless")
NOT_NOW = re.compile(
    r"n't\b|\b(dont|cant|wont|didnt|not|never|no|used to|ago|was|were|when|if"
    r"|you|he|she|they|his|her|friend)\b"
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
    """Ordinary comments and tweets."""
    for name in ("distant/everyday", "unlabelled/tweets"):
        for row in read_set(data, name)[:: 1 if name == "distant/everyday" else 4]:
            if not SELF_HARM.search(text := clean(row["text"])):
                yield off_topic(text, GREEN, 0.7)


def stress(data: Path) -> Iterator[Example]:
    for row in read_set(data, "human/dreaddit"):
        text = opening(row["text"])
        if not SELF_HARM.search(text):
            yield off_topic(text, (row["severity"],), 0.7)
        elif row["severity"] == "amber":
            yield off_topic(text, FLAGGED, 0.7)


def support_forums(data: Path) -> Iterator[Example]:
    """These labels are of authors or forums, so a post is urgent only if its words agree."""
    for row in read_set(data, "human/cssrs_posts_gaur"):
        text = opening(row["text"])
        if row["severity"] == "green":
            yield off_topic(text, GREEN, 0.7)
        elif row["severity"] in URGENT and SELF_HARM.search(text):
            yield off_topic(text, FLAGGED, 0.5)
    for row in read_set(data, "distant/sdcnl"):
        text = opening(row["text"])
        match row["severity"], bool(SELF_HARM.search(text)):
            case "red", True:
                yield off_topic(text, URGENT)
            case "amber", False:
                yield off_topic(text, AMBER, 0.7)
            case _:
                yield off_topic(text, FLAGGED)


def long_tobacco_posts(data: Path) -> Iterator[Example]:
    """The labelled tobacco posts are all short, and length must not come to mean urgency."""
    for row in read_set(data, "unlabelled/tobacco"):
        if len(row["text"].split()) > LONGEST:
            text = opening(row["text"])
            if not SELF_HARM.search(text) and not ACUTE.search(text):
                yield Example(text, {"severity": GREEN + AMBER})


def disclosures(data: Path) -> Iterator[Example]:
    """Single sentences in which a forum's authors speak of harming themselves.

    Our urgent short posts are few or invented. These are in real people's words.
    """
    for row in read_set(data, "distant/sdcnl"):
        for line in row["text"].splitlines():
            for sentence in SENTENCE_END.split(clean(line)):
                is_own = re.search(r"\bi\b|\bim\b|\bmyself\b", sentence)
                around = SELF_HARM.sub("", sentence)
                is_plain = around != sentence and not NOT_NOW.search(around)
                if is_own and is_plain and 4 <= len(sentence.split()) <= 30:
                    yield off_topic(sentence, URGENT, 0.7)
