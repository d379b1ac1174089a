"""Reads the data sets into examples, and says which of them are kept for validation."""

import csv
import gzip
import json
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import compress
from pathlib import Path
from typing import Any

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from smokewatch.labels import HEADS
from smokewatch.models.cleaning import clean

Row = dict[str, Any]
OWN_DATA = Path(__file__).parent / "data"
CHECKS = OWN_DATA / "written/checks.jsonl"  # never trained on
VERDICTS = Path(__file__).parent / "validation.jsonl"  # of the fold models, on unseen rows
WORK = Path(__file__).parent / "runs"  # checkpoints
FOLDS = range(5)
# These folds stay out of the shared stages. The fold model of that number never sees them, so
# it can be scored on them; the other four fold models train on them.
VALIDATION_FOLDS: dict[str, Sequence[int]] = {
    "human/smokeng": FOLDS,
    "human/cssrs": FOLDS,
    "model/short_severity": (0, 1),
    "model/posts": (0,),
    "model/claims": (0, 1),
    "labelled/posts": (0,),
}
LABELLED_FROM = (
    *("unlabelled/tobacco", "unlabelled/tweets", "distant/everyday"),
    *("distant/sdcnl", "human/cssrs_posts_gaur", "human/dreaddit"),
)
# The tags by which some tweets were collected would give their labels away.
COLLECTION_TAGS = re.compile(r"#(depress|anxi|suicid|mentalhealth|lonel|hopeless)\w*", re.I)


@dataclass(frozen=True)
class Example:
    text: str  # cleaned
    targets: Mapping[str, tuple[str, ...]]  # for each output that is known, the right labels
    weights: Mapping[str, float] = field(default_factory=dict)  # 1 where not given

    @property
    def is_pair(self) -> bool:
        return "{" in self.text  # cleaning leaves none but those that mark a pair


def read_jsonl(path: Path) -> list[Row]:
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8", newline="\n") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def read_tsv(path: Path) -> Iterator[Row]:
    with path.open(encoding="utf-8", newline="") as lines:
        yield from csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)


@cache
def read_set(data: Path, name: str) -> list[Row]:
    if name == "labelled/posts":
        rows = with_text(read_tsv(OWN_DATA / "labelled/posts.tsv"), data)
        return [row | {"fold": 0 if _measures_relapse(row) else None} for row in rows]
    rows = read_jsonl(data / f"{name}.jsonl.gz")
    if name == "model/posts":
        slips = {row["id"]: row["relapse"] for row in read_tsv(OWN_DATA / "labelled/relapse.tsv")}
        return [row | {"relapse": slips.get(row["id"], "0")} for row in rows]
    return rows


def _measures_relapse(row: Row) -> bool:
    """A quarter of our posts about quitting. The public sets hold too few slips to score on."""
    about_quitting = row["relapse"] == "1" or row["status"] == "quitting"
    return about_quitting and _in_quarter(row)


def _in_quarter(row: Row) -> bool:
    return zlib.crc32(row["id"].encode()) % 4 == 0


def bluesky(data: Path, *, kept_back: bool) -> list[Row]:
    """One half of the ordinary Bluesky posts. The half kept back measures false alarms."""
    rows = read_set(data, "unlabelled/bluesky")
    return [row for row in rows if zlib.crc32(row["id"].encode()) % 2 == kept_back]


def rest(data: Path, *, kept_back: bool) -> list[Row]:
    """Tobacco posts of every length, labelled without selection. A quarter only measures."""
    rows = read_tsv(OWN_DATA / "labelled/rest.tsv")
    return with_text((row for row in rows if _in_quarter(row) == kept_back), data)


def with_text(rows: Iterable[Row], data: Path) -> list[Row]:
    """Our labels joined to their posts, but for those that are kept back."""
    posts = [row for name in LABELLED_FROM for row in read_set(data, name)]
    texts = {row["id"]: row["text"] for row in posts + bluesky(data, kept_back=False)}
    return [row | {"text": texts[row["id"]]} for row in rows if row["id"] in texts]


def trained_ids(data: Path) -> set[str]:
    """The posts of the unlabelled sets that training reads with a label."""
    rows = [row for path in OWN_DATA.glob("labelled/*.tsv") for row in read_tsv(path)]
    rows += read_jsonl(OWN_DATA / "labelled/claims.jsonl")
    rows += read_set(data, "model/posts") + read_set(data, "model/claims")
    return {row["id"] for row in rows} - {row["id"] for row in rest(data, kept_back=True)}


def shared_rows(data: Path, name: str) -> list[Row]:
    """The rows of a set that every model may train on."""
    return [row for row in read_set(data, name) if row["fold"] not in VALIDATION_FOLDS[name]]


def validation_rows(data: Path, name: str) -> list[Row]:
    return [row for row in read_set(data, name) if row["fold"] in VALIDATION_FOLDS[name]]


def example_of(row: Row, **weights: float) -> Example:
    targets = {str(head): (row[head],) for head in HEADS if row.get(head)}
    if row.get("relapse") not in (None, ""):
        targets["relapse"] = ("yes" if int(row["relapse"]) else "no",)
    return Example(clean(COLLECTION_TAGS.sub("", row["text"])), targets, weights)


class Quarantine:
    """Drops near copies of texts which must not be trained on."""

    SIMILAR = 0.6  # cosine of the two sets of word pairs

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = [clean(text) for text in texts]

    def examples(self, examples: Iterable[Example]) -> list[Example]:
        listed = list(examples)
        return list(compress(listed, self._are_distinct([example.text for example in listed])))

    def rows(self, rows: Sequence[Row]) -> list[Row]:
        return list(compress(rows, self._are_distinct([clean(row["text"]) for row in rows])))

    def _are_distinct(self, cleaned: list[str]) -> list[bool]:
        pairs = CountVectorizer(ngram_range=(2, 2), binary=True, token_pattern=r"\w+")
        vectors = normalize(pairs.fit_transform(self._texts + cleaned))
        kept_back = len(self._texts)
        nearest = [
            (vectors[start : start + 5000] @ vectors[:kept_back].T).max(axis=1).toarray().ravel()
            for start in range(kept_back, vectors.shape[0], 5000)  # in parts, to bound memory
        ]
        return [bool(likeness < self.SIMILAR) for part in nearest for likeness in part]
