"""What each stage of training reads, and how often."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random

from training.augment import (
    PRODUCT,
    add_aside,
    roughen,
    sample,
    splice,
    swap_mentions,
    swap_product,
)
from training.corpus import Example, example_of
from training.distant import SUBSTANCES
from training.pools import Pools
from training.relations import post_pairs


def with_severity(examples: Sequence[Example], *levels: str, words: int = 60) -> list[Example]:
    """The short examples that are certainly at one of these levels."""
    return [
        example
        for example in examples
        if set(example.targets.get("severity", "?")) <= set(levels)
        and len(example.text.split()) <= words
    ]


def calm_personal(examples: Sequence[Example]) -> list[Example]:
    calm = with_severity(examples, "green", words=45)
    return [example for example in calm if example.targets.get("category") == ("personal",)]


def roughened(examples: Iterable[Example], random: Random) -> list[Example]:
    return [roughen(example, random) for example in examples]


def drawn(passes: list[tuple[list[Example], float]], scale: float, random: Random) -> list[Example]:
    return [example for pool, times in passes for example in sample(pool, times * scale, random)]


def with_tobacco(
    cores: list[Example], pools: Pools, scale: float, random: Random
) -> Iterator[Example]:
    """Posts of every severity with tobacco worked into them, against its pull to green."""
    calm = calm_personal(pools.real_posts)
    for levels, count in ((("red", "crisis"), 700), (("amber",), 200), (("green",), 700)):
        chosen = with_severity(cores, *levels, words=40)
        yield from splice(chosen, calm, round(count * scale), random)
        yield from splice(chosen, calm, round(count * scale * 0.5), random, words=115)
    named = [core for core in cores if PRODUCT.search(core.text)]
    yield from (swap_product(core, random) for core in sample(named, 0.5 * scale, random))
    bare = [core for core in cores if not SUBSTANCES.search(core.text)]
    yield from (add_aside(core, random) for core in sample(bare, 0.5 * scale, random))


def real(pools: Pools, scale: float, random: Random) -> list[Example]:
    """At a scale of 1, about one pass over the posts that are labelled by our own definitions."""
    rare = [
        example
        for example in pools.real_posts + pools.rest
        if example.targets["relapse"] == ("yes",)
        or example.targets["severity"] != ("green",)
        or example.targets["status"] == ("never",)
    ]
    passes = [
        (pools.real_posts, 1),
        (rare, 0.6),
        (pools.short, 1.2),
        (pools.rated, 0.9),
        (pools.disclosures, 0.8),
        (pools.everyday, 0.12),
        (pools.stress, 0.08),
        (pools.replies, 0.2),
        (pools.rest, 0.7),
        (pools.long_windows, 0.45),
        (pools.long_marked(random), 1),
        (pools.slip_passages, 1),
        (pools.real_pairs, 1),
        (pools.corpus_pairs, 0.1),
    ]
    cores = pools.short + pools.disclosures
    return [*drawn(passes, scale, random), *with_tobacco(cores, pools, 0.5 * scale, random)]


def written(pools: Pools, scale: float, random: Random) -> list[Example]:
    passes = [
        (pools.written_posts, 1.5),
        (pools.written_severity, 1.5),
        (pools.written_slips, 1),
        (pools.brands, 0.5),
        (pools.written_pairs, 1.3),
        (list(swap_mentions(pools.written_pairs, random)), 0.5),
    ]
    cores = pools.written_severity
    return [*drawn(passes, scale, random), *with_tobacco(cores, pools, 0.7 * scale, random)]


def mixture(pools: Pools, scale: float, random: Random) -> list[Example]:
    doubtful = sample(pools.doubtful, scale, random)
    return real(pools, scale, random) + written(pools, scale, random) + doubtful


def shared(pools: Pools, random: Random) -> list[Example]:
    """The labels that every fold's model may see."""
    weak = drawn([(pools.corpus_pairs, 0.6), (pools.everyday, 0.1), (pools.hard, 1)], 1, random)
    return roughened(mixture(pools, 1.4, random) + weak, random)


def final(pools: Pools, fold: int, random: Random) -> list[Example]:
    """The validation rows outside one fold, among a reminder of everything else."""
    rows = pools.outside(fold)
    slips = [e for e in pools.real_posts + pools.rest if e.targets["relapse"] == ("yes",)]
    passes = [
        (pools.hard, 1.6),
        (slips, 2),
        (pools.written_slips, 0.3),
        (pools.slip_passages, 0.5),
        (pools.public_posts, 0.7),
        (pools.long_windows, 0.04),
        (pools.short, 1.3),
        (pools.written_severity, 0.15),
        # The C-SSRS set has no green posts, and would teach that any ordinary one is amber.
        (pools.doubtful, 0.3),
        (pools.everyday, 0.035),
    ]
    reminder = mixture(pools, 0.05, random) + drawn(passes, 1, random)
    reminder += map(example_of, rows["model/posts"] + rows["labelled/posts"])
    examples = [
        # SmokEng's annotators have the last word on categories.
        *(replace(e, weights={"category": 0.15, **e.weights}) for e in reminder),
        *[example_of(row, category=1.5) for row in rows["human/smokeng"]] * 3,
        *[example_of(row, severity=1.5) for row in rows["human/cssrs"]] * 3,
        *[example_of(row) for row in rows["model/short_severity"]] * 2,
        *post_pairs(rows["model/claims"]),
    ]
    return roughened(examples, random)


def bag_of_words(pools: Pools, fold: int) -> list[Example]:
    """What the linear part of a fold's model is fitted on."""
    rows = pools.outside(fold)
    cores = pools.written_severity + pools.disclosures
    return [
        *(pools.real_posts + pools.doubtful + pools.rated + pools.short),
        *(pools.rest + pools.long_windows[::3] + pools.slip_passages),
        *(pools.written_posts + pools.written_severity + pools.written_slips + pools.hard),
        *with_tobacco(cores, pools, 1, Random(0)),
        *pools.everyday[::10],
        *map(example_of, rows["model/posts"] + rows["labelled/posts"]),
        *(example_of(row, category=3) for row in rows["human/smokeng"]),
        *(
            example_of(row, severity=2)
            for row in rows["human/cssrs"] + rows["model/short_severity"]
        ),
        *(replace(e, weights={"category": 0.3, "product": 0.3}) for e in pools.brands),
    ]
