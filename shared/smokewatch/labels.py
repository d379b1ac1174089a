"""The label sets. docs/labels.md says what each label means."""

from typing import Literal, get_args

Category = Literal["personal", "informative", "advertisement", "other_drug", "unrelated"]
Product = Literal[
    "cigarette", "vape", "cigar", "hookah", "oral", "cessation_aid", "unspecified", "none"
]
Status = Literal["current", "quitting", "former", "never", "unknown"]
Severity = Literal["green", "amber", "red", "crisis"]
Relation = Literal["BENEF", "PREVENT", "SUIT", "UNSUIT", "CAUSE", "WORSEN", "DENIED"]
Head = Literal["category", "product", "status", "severity"]

CATEGORIES: tuple[Category, ...] = get_args(Category)
PRODUCTS: tuple[Product, ...] = get_args(Product)
STATUSES: tuple[Status, ...] = get_args(Status)
SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # mildest first
RELATIONS: tuple[Relation, ...] = get_args(Relation)
HEADS: dict[Head, tuple[str, ...]] = {
    "category": CATEGORIES,
    "product": PRODUCTS,
    "status": STATUSES,
    "severity": SEVERITIES,
}

ABOUT_TOBACCO: frozenset[Category] = frozenset({"personal", "informative", "advertisement"})
URGENT: frozenset[Severity] = frozenset({"red", "crisis"})


def as_label(typed: object) -> object:
    """People type "Other drug" for other_drug."""
    return "_".join(typed.lower().replace("-", " ").split()) if isinstance(typed, str) else typed
