"""Every kind of training example, less any near copy of a row that measures the model."""

import tomllib
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from random import Random

from smokewatch.models.cleaning import clean
from training import distant, long_posts
from training.corpus import (
    CHECKS,
    OWN_DATA,
    VALIDATION_FOLDS,
    Example,
    Quarantine,
    Row,
    bluesky,
    example_of,
    read_jsonl,
    read_tsv,
    rest,
    shared_rows,
    validation_rows,
    with_text,
)
from training.relations import corpus_pairs, post_pairs

ROOT = Path(__file__).parents[1]
# Our own checks of the model, which the written examples must not give away.
KEPT_BACK = (
    CHECKS,
    ROOT / "tests/cases.jsonl",
    ROOT / "shared/smokewatch/learning/reference.jsonl",
)


def read_written(name: str) -> list[Row]:
    return read_jsonl(OWN_DATA / f"written/{name}.jsonl")


def brand_rows() -> list[Row]:
    """Each brand in each frame. The real posts predate most of today's brands."""
    products = tomllib.loads((OWN_DATA / "contrasts/brands.toml").read_text(encoding="utf-8"))
    for_any = products.pop("any")
    labels = {"category": "personal", "severity": "green", "relapse": 0}
    return [
        labels | {"text": frame.format(name), "product": product}
        for product, words in products.items()
        for name in words["names"]
        for frame in words["frames"] + for_any
    ]


def phrase_rows() -> list[Row]:
    phrases = tomllib.loads((OWN_DATA / "contrasts/phrases.toml").read_text(encoding="utf-8"))
    return [
        {"text": frame.format(phrase), "severity": group["severity"]}
        for group in phrases["groups"]
        for phrase in group["phrases"]
        for frame in group["frames"]
    ]


class Pools:
    def __init__(self, data: Path) -> None:
        self.data = data
        measuring = [row for name in VALIDATION_FOLDS for row in validation_rows(data, name)]
        self._validation = Quarantine([row["text"] for row in measuring])
        measuring += rest(data, kept_back=True) + bluesky(data, kept_back=True)
        self._measuring = Quarantine([row["text"] for row in measuring])
        self._checks = Quarantine([row["text"] for path in KEPT_BACK for row in read_jsonl(path)])

    def _shared(self, name: str) -> list[Example]:
        return self._validation.examples(map(example_of, shared_rows(self.data, name)))

    def _labelled(self, rows: Iterable[Row]) -> list[Row]:
        return self._validation.rows(with_text(rows, self.data))

    def _written(self, rows: Iterable[Row]) -> list[Row]:
        return self._validation.rows(self._checks.rows(list(rows)))

    @cached_property
    def public_posts(self) -> list[Example]:
        """The only tobacco posts that were sampled and labelled as the validation fold was."""
        return self._shared("model/posts")

    @cached_property
    def real_posts(self) -> list[Example]:
        return self.public_posts + self._shared("labelled/posts")

    @cached_property
    def short(self) -> list[Example]:
        examples = self._shared("model/short_severity")
        return [distant.off_topic(e.text, e.targets["severity"]) for e in examples]

    @cached_property
    def _severity_rows(self) -> list[Row]:
        return self._labelled(read_tsv(OWN_DATA / "labelled/severity.tsv"))

    @cached_property
    def rated(self) -> list[Example]:
        """Posts of which only the opening was rated, and only for severity."""
        rows = self._severity_rows
        return [distant.off_topic(distant.opening(r["text"]), (r["severity"],)) for r in rows]

    @cached_property
    def disclosures(self) -> list[Example]:
        """The words that make a real post urgent. Our other short urgent posts are invented."""
        return self._validation.examples(
            Example(
                clean(r["text"][int(r["start"]) : int(r["end"])]), {"severity": (r["severity"],)}
            )
            for r in self._severity_rows
            if r["start"]
        )

    @cached_property
    def doubtful(self) -> list[Example]:
        """Posts that a trained model took for rare ones, or was unsure of."""
        rows = self._labelled(read_tsv(OWN_DATA / "labelled/doubtful.tsv"))
        return [example_of(row | {"text": distant.opening(row["text"])}) for row in rows]

    @cached_property
    def everyday(self) -> list[Example]:
        return self._validation.examples(distant.everyday(self.data))

    @cached_property
    def stress(self) -> list[Example]:
        return self._validation.examples(distant.stress(self.data))

    @cached_property
    def replies(self) -> list[Example]:
        return self._validation.examples(distant.supportive_replies(self.data))

    @cached_property
    def _rest_rows(self) -> list[Row]:
        return self._measuring.rows(rest(self.data, kept_back=False))

    @cached_property
    def _long_rows(self) -> list[Row]:
        return [row for row in self._rest_rows if len(row["text"].split()) > distant.LONGEST]

    @cached_property
    def rest(self) -> list[Example]:
        """Those that fit a window. Most are from Reddit, or about nicotine gum."""
        rows = self._rest_rows
        return [example_of(row) for row in rows if len(row["text"].split()) <= distant.LONGEST]

    @cached_property
    def long_windows(self) -> list[Example]:
        """Without these, length would come to mean urgency: the support forums' posts are long."""
        return [example for row in self._long_rows for example in long_posts.windows(row)]

    def long_marked(self, random: Random) -> list[Example]:
        return [example for row in self._long_rows for example in long_posts.marked(row, random)]

    @cached_property
    def slip_passages(self) -> list[Example]:
        return [example for row in self._long_rows for example in long_posts.slip_passages(row)]

    @cached_property
    def written_slips(self) -> list[Example]:
        return [example_of(row, relapse=2) for row in self._written(read_written("slips"))]

    @cached_property
    def written_posts(self) -> list[Example]:
        return list(map(example_of, self._written(read_written("posts"))))

    @cached_property
    def written_severity(self) -> list[Example]:
        rows = read_written("severity") + phrase_rows()
        rows += [row for path in sorted(OWN_DATA.glob("contrasts/*.tsv")) for row in read_tsv(path)]
        return list(map(example_of, self._written(rows)))

    @cached_property
    def hard(self) -> list[Example]:
        """Of the kinds that a model trained on the other pools gets wrong."""
        return [example_of(row, relapse=2) for row in self._written(read_written("hard"))]

    @cached_property
    def brands(self) -> list[Example]:
        return list(map(example_of, self._written(brand_rows())))

    @cached_property
    def real_pairs(self) -> list[Example]:
        rows = self._validation.rows(shared_rows(self.data, "model/claims"))
        return list(
            post_pairs(rows + self._labelled(read_jsonl(OWN_DATA / "labelled/claims.jsonl")))
        )

    @cached_property
    def written_pairs(self) -> list[Example]:
        return list(post_pairs(self._written(read_written("claims"))))

    @cached_property
    def corpus_pairs(self) -> list[Example]:
        names = ("human/bear", "human/plant_disease")
        return [example for name in names for example in corpus_pairs(self.data, name)]

    def outside(self, fold: int) -> dict[str, list[Row]]:
        """Each set's validation rows that the model of this fold may train on."""
        sets = {name: validation_rows(self.data, name) for name in VALIDATION_FOLDS}
        scored = Quarantine(
            [r["text"] for rows in sets.values() for r in rows if r["fold"] == fold]
        )
        return {
            name: scored.rows([row for row in rows if row["fold"] != fold])
            for name, rows in sets.items()
        }
