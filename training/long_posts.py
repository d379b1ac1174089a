"""Cuts a long post into windows, and gives each only the labels that hold for it."""

import re
from collections.abc import Iterator
from random import Random

from smokewatch.models.passages import split_passages
from training.corpus import Example, Row, example_of
from training.distant import LONGEST

# These describe the whole post, so one window shows them only in part.
PARTLY_SHOWN = {"category": 0.5, "product": 0.4, "status": 0.3}
SLIP_WORDS = re.compile(r"relaps|slip|cave|again|back (to|on)|bought|bumm|fail|gave in", re.I)


def _around(text: str, span: str, random: Random) -> str:
    """A window's worth of words, with the span somewhere among them."""
    start, end = map(int, span.split("-"))
    before, inside, after = text[:start].split(), text[start:end].split(), text[end:].split()
    spare = LONGEST - len(inside)
    leading = min(len(before), max(random.randint(0, spare), spare - len(after)))
    return " ".join(before[len(before) - leading :] + inside + after[: spare - leading])


def windows(row: Row) -> Iterator[Example]:
    """The opening first. A level above green, or a slip, holds only where it was marked."""
    words = row["text"].split()
    calm = {
        "severity": "green" if row["severity"] == "green" else None,
        "relapse": "0" if row["relapse"] == "0" else None,
    }
    for start in range(0, len(words) - LONGEST // 2, LONGEST):
        text = " ".join(words[start : start + LONGEST])
        yield example_of(row | calm | {"text": text}, **PARTLY_SHOWN)


def marked(row: Row, random: Random) -> Iterator[Example]:
    """The windows that earn a post its severity, or tell of its slip."""
    for output, span in (("severity", row["severe_at"]), ("relapse", row["slip_at"])):
        if span:
            yield example_of({"text": _around(row["text"], span, random), output: row[output]})


def slip_passages(row: Row) -> Iterator[Example]:
    """The classifier asks one passage to tell of a slip alone, so passages are taught too."""
    if row["slip_at"]:
        start, end = map(int, row["slip_at"].split("-"))
        passages = [p for p in split_passages(row["text"]) if row["text"][start:end] in p]
    elif row["relapse"] == "0" and row["status"] in ("quitting", "former"):
        passages = list(filter(SLIP_WORDS.search, split_passages(row["text"])))
    else:
        passages = []
    return (example_of({"text": passage, "relapse": row["relapse"]}) for passage in passages)
