"""Corrections as the learner holds them, and what each asks of each head."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from smokewatch.labels import ABOUT_TOBACCO, CATEGORIES, HEADS, Head
from smokewatch.learning.terms import Codes, codes_of, terms_of, wording_of
from smokewatch.models import Reading


@dataclass(eq=False)
class Example:
    reading: Reading
    post_key: str | None = None

    @cached_property
    def codes(self) -> Codes:
        return codes_of(terms_of(self.reading.text))

    @cached_property
    def wording(self) -> int:
        return wording_of(self.reading.text)


@dataclass(frozen=True, eq=False)
class Lesson:
    seq: int
    example: Example
    head: Head
    label: str

    @property
    def categories(self) -> frozenset[str]:
        """The categories under which `decide` can give this label."""
        if self.head == "category":
            return frozenset({self.label})
        if self.head == "product":
            about = self.label != "none"
            return frozenset(name for name in CATEGORIES if (name in ABOUT_TOBACCO) == about)
        if self.head == "status" and self.label != "unknown":
            return frozenset(CATEGORIES) - {"advertisement", "unrelated"}
        return frozenset(CATEGORIES)


class Target(NamedTuple):
    """Any of the labels is right for the lesson's text."""

    lesson: Lesson
    labels: Collection[str]


def outdated(lessons: Sequence[Lesson]) -> list[Lesson]:
    """Those that a later one, for the same post or text, contradicts."""
    later: dict[object, dict[tuple[Head, str], Lesson]] = {}
    found = []
    for lesson in reversed(lessons):
        names = [name for name in (lesson.example.wording, lesson.example.post_key) if name]
        others = (other for name in names for other in later.get(name, {}).values())
        if any(_overrides(other, lesson) for other in others):
            found.append(lesson)
        else:
            for name in names:
                later.setdefault(name, {})[lesson.head, lesson.label] = lesson
    return found


def _overrides(later: Lesson, earlier: Lesson) -> bool:
    if {later.head, earlier.head} == {"category", "product"}:
        return later.categories.isdisjoint(earlier.categories)
    return later.head == earlier.head and later.label != earlier.label


def targets(lessons: Iterable[Lesson]) -> dict[Head, list[Target]]:
    """A product or a status also teaches the category, which could otherwise overrule it."""
    found: dict[Head, dict[int, Target]] = {head: {} for head in HEADS}
    for lesson in lessons:
        wording, categories = lesson.example.wording, lesson.categories
        found[lesson.head][wording] = Target(lesson, {lesson.label})
        if lesson.head != "category" and len(categories) < len(CATEGORIES):
            known = found["category"].get(wording, Target(lesson, CATEGORIES))
            if shared := categories.intersection(known.labels):
                found["category"][wording] = Target(known.lesson, shared)
    return {head: list(some.values()) for head, some in found.items() if some}
