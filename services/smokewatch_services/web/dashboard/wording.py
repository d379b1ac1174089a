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

ACRONYMS = frozenset(
    ["adhd", "copd", "covid", "evali", "hiv", "htp", "ibs", "ocd", "pcos", "ptsd", "sids", "uti"]
)
NAMES = {
    "oral": "Oral products",
    "unspecified": "No product named",
    "none": "Not tobacco",
    # On a health department's wall, a claim must not read as the department's own.
    "CAUSE": "Said to cause",
    "WORSEN": "Said to worsen",
    "UNSUIT": "Said not to suit",
    "DENIED": "Said not to affect",
    "SUIT": "Said to be safe with",
    "PREVENT": "Said to prevent",
    "BENEF": "Said to relieve",
    "i": "I",
    "she_he": "She, he",
    "taste_smell": "Taste, smell",
}


def name(label: str) -> str:
    words = NAMES.get(label) or spelt(label.replace("_", " "))
    return words[:1].upper() + words[1:]


def spelt(words: str) -> str:
    return " ".join(word.upper() if word in ACRONYMS else word for word in words.split(" "))


def series_name(series: str) -> str:
    kind, _, label = series.partition(":")
    if kind == "claim" and len(parts := label.split("/")) == 3:
        item, relation, condition = parts
        return f"Claim: {spelt(item)} {name(relation).lower()} {spelt(condition)}"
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
    for function in (name, spelt, series_name, day, days, amount, percent, plural)
}
