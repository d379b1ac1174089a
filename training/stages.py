"""What each stage of training reads, and how often."""

import tomllib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from random import Random

from training import distant
from training.augment import (
    PRODUCT,
    add_aside,
    roughen,
    sample,
    splice,
    swap_mentions,
    swap_product,
)
from training.corpus import (
    OWN_DATA,
    VALIDATION_FOLDS,
    Example,
    Quarantine,
    Row,
    example_of,
    read_jsonl,
    read_tsv,
    shared_rows,
    validation_rows,
    with_text,
)
from training.relations import corpus_pairs, post_pairs

ROOT = Path(__file__).parents[1]
# Our own checks of the model, which the written examples must not give away.
CHECKS = (ROOT / "tests/cases.jsonl", ROOT / "shared/smokewatch/learning/reference.jsonl")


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


def with_severity(examples: Sequence[Example], *levels: str, words: int = 60) -> list[Example]:
    """The short examples that are certainly at one of these levels."""
    return [
        example
        for example in examples
        if set(example.targets.get("severity", "?")) <= set(levels)
        and len(example.text.split()) <= words
    ]


def without(output: str, example: Example) -> Example:
    return replace(example, targets={k: v for k, v in example.targets.items() if k != output})


def calm_personal(examples: Sequence[Example]) -> list[Example]:
    calm = with_severity(examples, "green", words=45)
    return [example for example in calm if example.targets.get("category") == ("personal",)]


def shuffled(examples: list[Example], random: Random) -> list[Example]:
    random.shuffle(examples)
    return [roughen(example, random) for example in examples]


class Stages:
    def __init__(self, data: Path) -> None:
        self.data = data
        self.quarantine = Quarantine(
            [row["text"] for name in VALIDATION_FOLDS for row in validation_rows(data, name)]
        )

    def shared(self, name: str) -> list[Example]:
        return self.quarantine.examples(map(example_of, shared_rows(self.data, name)))

    @cached_property
    def short(self) -> list[Example]:
        examples = self.shared("model/short_severity")
        return [distant.off_topic(e.text, e.targets["severity"]) for e in examples]

    @cached_property
    def everyday(self) -> list[Example]:
        return self.quarantine.examples(distant.everyday(self.data))

    @cached_property
    def stress(self) -> list[Example]:
        return self.quarantine.examples(distant.stress(self.data))

    @cached_property
    def forums(self) -> list[Example]:
        return self.quarantine.examples(distant.support_forums(self.data))

    @cached_property
    def corpus_pairs(self) -> list[Example]:
        names = ("human/bear", "human/plant_disease")
        return [example for name in names for example in corpus_pairs(self.data, name)]

    def broad(self, random: Random) -> list[Example]:
        """The large sets, with their weaker labels, to teach the language of each task."""
        posts = [without("relapse", example) for example in self.shared("model/posts")]
        calm = calm_personal(posts)
        cores = self.short + self.forums
        urgent, amber = with_severity(cores, "red", "crisis"), with_severity(cores, "amber")
        green = with_severity(cores, "green", words=40)
        examples = [
            *sample(posts, 2.5, random),
            *sample(self.short, 2, random),
            *sample(self.everyday, 0.4, random),
            *sample(self.stress, 0.6, random),
            *sample(self.forums, 1, random),
            *sample(self.corpus_pairs, 1.5, random),
            *splice(urgent, calm, 600, random),
            *splice(amber, calm, 400, random),
            *splice(green, calm, 800, random),
        ]
        return shuffled(examples, random)

    def unchecked(self, rows: list[Row]) -> list[Row]:
        checks = Quarantine([row["text"] for path in CHECKS for row in read_jsonl(path)])
        return self.quarantine.rows(checks.rows(rows))

    @cached_property
    def real_posts(self) -> list[Example]:
        return self.shared("model/posts") + self.shared("labelled/posts")

    @cached_property
    def written_posts(self) -> list[Example]:
        rows = [row for name in ("severity", "posts") for row in read_written(name)]
        rows += [*read_tsv(OWN_DATA / "contrasts/severity.tsv")] * 2
        return [example_of(row) for row in self.unchecked(rows)]

    @cached_property
    def indirect(self) -> list[Example]:
        rows = self.unchecked(list(read_tsv(OWN_DATA / "contrasts/indirect.tsv")))
        return [example_of(row) for row in rows]

    @cached_property
    def disclosures(self) -> list[Example]:
        return self.quarantine.examples(distant.disclosures(self.data))

    @cached_property
    def real_pairs(self) -> list[Example]:
        rows = shared_rows(self.data, "model/claims")
        rows += with_text(read_jsonl(OWN_DATA / "labelled/claims.jsonl"), self.data)
        return list(post_pairs(self.quarantine.rows(rows)))

    @cached_property
    def written_pairs(self) -> list[Example]:
        return list(post_pairs(self.unchecked(read_written("claims"))))

    @cached_property
    def long_posts(self) -> list[Example]:
        return self.quarantine.examples(distant.long_tobacco_posts(self.data))

    def focused(self, random: Random, scale: float = 1.0) -> list[Example]:
        """Posts labelled by our own definitions, with enough of the broad sets to keep them."""
        real, written = self.real_posts, self.written_posts
        calm = calm_personal(real)
        rare = [
            example
            for example in real
            if example.targets["relapse"] == ("yes",)
            or example.targets["severity"] != ("green",)
            or example.targets["status"] == ("never",)
        ]
        passes = [
            (real, 2.4),
            (rare, 1.5),
            (written, 4.5),
            (self.short, 3),
            (self.disclosures, 1),
            (self.real_pairs, 2.2),
            (self.written_pairs, 4),
            (list(swap_mentions(self.written_pairs * 3, random)), 1),
            (self.corpus_pairs, 0.2),
            (self.everyday, 0.16),
            (self.stress, 0.15),
            (self.forums, 0.6),
            (self.long_posts, 0.08),
        ]
        examples = [e for some, times in passes for e in sample(some, times * scale, random)]
        cores = written + self.short + self.disclosures[::4]
        for levels, count in ((("red", "crisis"), 1300), (("amber",), 400), (("green",), 1100)):
            chosen = with_severity(cores, *levels, words=40)
            examples += splice(chosen, calm, round(count * scale), random)
            examples += splice(chosen, calm, round(count * scale * 0.5), random, words=115)
        return shuffled(examples, random)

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

    def bag_of_words(self, fold: int) -> list[Example]:
        """What the linear part of a fold's model is fitted on."""
        rows = self.outside(fold)
        return [
            *self.real_posts,
            *self.written_posts,
            *self.everyday[::10],
            *map(example_of, rows["model/posts"] + rows["labelled/posts"]),
            *(example_of(row, category=3) for row in rows["human/smokeng"]),
            *(example_of(row, category=0.3, product=0.3) for row in self.unchecked(brand_rows())),
        ]

    def final(self, fold: int, false_alarms: list[Example], random: Random) -> list[Example]:
        """What the scout read, with its false alarms, and enough true ones to balance them."""
        draft = self.draft(fold, random)
        examples = [
            # To leave time for the rest, some of what earlier stages taught well is skipped.
            *(e for e in draft if "relation" not in e.targets or random.random() < 0.35),
            *sample([e for e in false_alarms if len(e.text.split()) <= 40], 1.5, random),
            *sample([e for e in false_alarms if len(e.text.split()) > 40], 0.6, random),
            *with_severity(self.written_posts, "red", "crisis"),
            *sample(self.written_pairs, 0.8, random),
        ]
        random.shuffle(examples)
        return examples

    def draft(self, fold: int, random: Random) -> list[Example]:
        """The validation rows outside one fold, among a reminder of everything else."""
        rows = self.outside(fold)
        reminder = self.focused(random, 0.045)
        reminder += map(example_of, rows["model/posts"] + rows["labelled/posts"] * 2)
        examples = [
            *self.indirect * 2,
            *splice(self.indirect, calm_personal(self.real_posts), 120, random),
            *sample([example_of(row) for row in self.unchecked(brand_rows())], 0.45, random),
            *sample(self.written_posts, 0.3, random),
            # SmokEng's annotators have the last word on categories.
            *(replace(e, weights={"category": 0.3, **e.weights}) for e in reminder),
            *[example_of(row, category=1.5) for row in rows["human/smokeng"]] * 3,
            *[example_of(row) for row in rows["human/cssrs"]] * 3,
            *[example_of(row) for row in rows["model/short_severity"]] * 2,
            *post_pairs(rows["model/claims"]),
        ]
        return shuffled(examples, random)

    def polish(self, fold: int, false_alarms: list[Example], random: Random) -> list[Example]:
        """Short posts at every level with tobacco worked into them, against its pull to green."""
        rows = self.outside(fold)
        written = self.unchecked(
            [*read_written("severity"), *read_tsv(OWN_DATA / "contrasts/severity.tsv")]
        )
        cores = [example_of(row) for row in written] + self.indirect
        framed = [example_of(row) for row in self.unchecked(phrase_rows())]
        cores += framed
        named = [core for core in cores if PRODUCT.search(core.text)]
        bare = [core for core in cores if not distant.SUBSTANCES.search(core.text)]
        slips = [e for e in self.real_posts if e.targets["relapse"] == ("yes",)]
        examples = [
            *framed,
            *sample(cores, 0.6, random),
            *(swap_product(core, random) for core in sample(named, 0.8, random)),
            *(add_aside(core, random) for core in sample(bare, 0.9, random)),
            *sample([example_of(row) for row in rows["human/cssrs"]], 0.5, random),
            *sample([example_of(row, category=1.5) for row in rows["human/smokeng"]], 0.5, random),
            *sample(false_alarms, 0.12, random),
            *sample(self.short, 0.15, random),
            *sample(self.real_posts, 0.02, random),
            *sample(self.real_pairs, 0.02, random),
            *sample(self.written_pairs, 0.15, random),
            *slips,
        ]
        return shuffled(examples, random)
