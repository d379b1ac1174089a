"""Variations on examples, which take away cues that hold only in the data sets."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from training.corpus import Example

MENTIONS = re.compile(r"\[.*\]"), re.compile(r"\{.*\}")  # as mark_pair writes them
PRODUCTS = ("cigarette", "cig", "cigar", "vape", "juul", "hookah", "zyn", "pipe", "elf bar")
PRODUCT = re.compile(r"\b(?:cigarette|cig|cigar|juul|hookah|zyn|(?<=my )vape|(?<=a )vape)\b")
ASIDES = (
    "after a {}",
    "since i had a {} earlier",
    "ever since i smoked that {}",
    "with a {} in my hand",
    "with or without my {}",
    "and the {} isn't helping",
    "while i finish this {}",
    "since i gave up the {}",
    "since i quit smoking",
    "since i started vaping",
    "on day 5 without nicotine",
    "after smoking all evening",
)
SENTENCE_END = re.compile(r"(?<=[.!?]) ")


def sample(examples: Sequence[Example], passes: float, random: Random) -> list[Example]:
    """Every example once for each whole pass, and a random share for the rest."""
    whole, part = divmod(passes, 1)
    return [*examples] * int(whole) + random.sample(examples, round(part * len(examples)))


def roughen(example: Example, random: Random) -> Example:
    """Sometimes type it carelessly, so that tidy punctuation says nothing about the label."""
    text = example.text
    if random.random() < 0.12:
        text = re.sub(r"[.,!]+(?= |$)", "", text)
    if random.random() < 0.15:
        text = text.replace("'", "")
    return replace(example, text=text)


def splice(
    cores: Sequence[Example], calm: Sequence[Example], count: int, random: Random, words: int = 0
) -> Iterator[Example]:
    """Put each core among calm tobacco posts. The whole is as severe as the core.

    Urgent posts in the data hardly mention tobacco, yet only those that do pass the filter.
    With `words`, the surroundings grow to about that length, as when a disclosure comes late
    in a long post. Green cores must be spliced too, or a change of subject becomes the cue.
    """
    for core in random.choices(cores, k=count):
        around = [random.choice(calm)]
        length = random.uniform(0.4, 1) * words - len(core.text.split())
        while sum(len(post.text.split()) for post in around) < length:
            around.append(random.choice(around if random.random() < 0.1 else calm))
        parts = [part for post in around for part in SENTENCE_END.split(post.text)]
        place = len(parts) if random.random() < 0.4 else random.randint(0, len(parts))
        parts.insert(place, core.text)
        stop = random.choice([".", ".", ",", ""])
        text = " ".join(part + stop if part[-1:].isalnum() else part for part in parts)
        targets = {"severity": core.targets["severity"], "category": ("personal",)}
        yield Example(text, targets, {"category": 0.2})


def swap_mentions(pairs: Sequence[Example], random: Random) -> Iterator[Example]:
    """Give each pair another's item or condition: the wording decides, not what is true."""
    for pair in pairs:
        mention = random.choice(MENTIONS)
        other = mention.search(random.choice(pairs).text)[0]
        yield replace(pair, text=pair.text.replace(mention.search(pair.text)[0], other))


def swap_product(example: Example, random: Random) -> Example:
    """Name another product, which changes nothing about severity."""
    text = PRODUCT.sub(lambda _: random.choice(PRODUCTS), example.text)
    return Example(text, {"severity": example.targets["severity"]})


def add_aside(example: Example, random: Random) -> Example:
    """Mention tobacco within the sentence itself, where `splice` only sets it alongside."""
    aside = random.choice(ASIDES).format(random.choice(PRODUCTS))
    parts = [example.text.rstrip(".!"), aside]
    if random.random() < 0.3:
        parts.reverse()
    return Example(
        random.choice([" ", ", "]).join(parts), {"severity": example.targets["severity"]}
    )
