"""Texts that only a teacher labels, and so may be cut and mixed freely."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

from smokewatch.models.cleaning import clean
from smokewatch.models.passages import split_passages
from training.corpus import Example
from training.distant import LONGEST


@dataclass(frozen=True)
class Texts:
    """Cleaned, in the two sizes in which the classifier reads a post."""

    windows: list[str]
    passages: list[str]


def cut(texts: Iterable[str]) -> Texts:
    windows, passages = [], []
    for text in texts:
        words = clean(text).split()
        starts = range(0, max(len(words) - LONGEST // 4, 1), LONGEST) if words else ()
        windows += [" ".join(words[start : start + LONGEST]) for start in starts]
        if len(words) > 40:
            passages += filter(None, map(clean, split_passages(text)))
    return Texts(list(dict.fromkeys(windows)), list(dict.fromkeys(passages)))


def as_written(texts: Sequence[str], count: int, random: Random) -> Iterator[Example]:
    return (Example(text, {}) for text in random.sample(texts, min(count, len(texts))))


def varied(
    texts: Sequence[str], others: Sequence[str], count: int, random: Random
) -> Iterator[Example]:
    """Each cropped, thinned, or mixed with one of the others. They show where a label turns."""
    for text in random.choices(texts, k=count):
        words, other = text.split(), random.choice(others).split()
        place = random.randint(0, len(words))
        match random.choice(("crop", "thin", "swap", "cross", "insert")):
            case "crop":
                kept = max(5, round(len(words) * random.uniform(0.4, 0.9)))
                words = words[random.randint(0, max(len(words) - kept, 0)) :][:kept]
            case "thin":
                words = [word for word in words if random.random() > 0.15] or words
            case "swap":
                words = [word if random.random() > 0.15 else random.choice(other) for word in words]
            case "cross":
                words = words[: max(place, len(words) // 2)] + other[len(other) // 2 :]
            case "insert":
                ends = [at + 1 for at, word in enumerate(words) if word[-1] in ".!?"]
                place = random.choice([0, *ends, len(words)])
                words[place:place] = other[:40]
        yield Example(" ".join(words[:LONGEST]), {})
