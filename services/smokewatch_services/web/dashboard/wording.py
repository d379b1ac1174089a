"""How labels, series and dates read on a page."""

from datetime import date

from smokewatch.analytics.days import Step

# In the order of a chart's stack, from the bottom, each with the number of its colour.
CATEGORY_COLOURS = {
    "personal": 1,
    "informative": 2,
    "advertisement": 3,
    "other_drug": 4,
    "unrelated": 8,
}
RELATION_COLOURS = {
    "CAUSE": 6,
    "WORSEN": 2,
    "UNSUIT": 4,
    "DENIED": 8,
    "SUIT": 5,
    "PREVENT": 3,
    "BENEF": 1,
}

NAMES = {
    "oral": "Oral products",
    "unspecified": "No product named",
    "none": "Not tobacco",
    "CAUSE": "Causes",
    "WORSEN": "Worsens",
    "UNSUIT": "Is unsuitable with",
    "DENIED": "Has no effect on",
    "SUIT": "Is safe with",
    "PREVENT": "Prevents",
    "BENEF": "Relieves",
    "i": "I",
    "she_he": "She, he",
    "taste_smell": "Taste, smell",
}


def name(label: str) -> str:
    return NAMES.get(label) or label.replace("_", " ").capitalize()


def series_name(series: str) -> str:
    kind, _, label = series.partition(":")
    if kind == "claim" and len(parts := label.split("/")) == 3:
        item, relation, condition = parts
        return f"Claim: {item} {name(relation).lower()} {condition}"
    if kind == "message":
        return "Copies of one message"
    return f"{kind.capitalize()}: {label if kind == 'topic' else name(label).lower()}"


def day(when: date) -> str:
    return f"{when.day} {when:%b} {when.year}"


def days(first: date, last: date) -> str:
    return day(first) if first == last else f"{day(first)} to {day(last)}"


def period(start: date, step: Step) -> str:
    if step == "month":
        return f"{start:%B} {start.year}"
    return f"Week of {day(start)}" if step == "week" else f"{start:%a} {day(start)}"


def amount(value: float) -> str:
    """A count in full. A rate to about three figures."""
    if isinstance(value, int) or value >= 100:
        return f"{value:,.0f}"
    return f"{value:.3g}" if value >= 0.001 or not value else "<0.001"


def percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


FILTERS = {
    function.__name__: function
    for function in (name, series_name, day, days, amount, percent, plural)
}
