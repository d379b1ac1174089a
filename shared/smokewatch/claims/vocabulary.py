"""The items and conditions that claims are about, and the names they are counted under."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from smokewatch.lexicon.index import Index
from smokewatch.lexicon.terms import Term, bundled_terms

_HERE = Path(__file__).parent
_LEXICONS = _HERE.parent / "lexicon"

# The tobacco lexicon's terms, by item. Those left out, such as "ashtray", are not items.
TOBACCO_ITEMS = {
    "smoking": "smoke, smoker, chain-smoke, cigarette, cig, roll-up, dart, fag, marlboro, pack",
    "secondhand smoke": "secondhand smoke",
    "tobacco": "tobacco, baccy",
    "nicotine": "nicotine, nic",
    "cigars": "cigar, cigarillo, cheroot, pipe",
    "hookah": "hookah, shisha, waterpipe",
    "vaping": "vape, e-cigarette, e-liquid, juul, elf bar, geek bar, lost mary, puff bar, vuse, "
    "vape brand, njoy",
    "nicotine pouches": "zyn, upper decky, velo",
    "snus": "snus",
    "chewing tobacco": "dip, paan",
    "heated tobacco": "iqos, terea",
    "nicotine gum": "nicotine gum",
    "nicotine patch": "nicotine patch",
    "varenicline": "varenicline",
    "cytisine": "cytisine",
    "bupropion": "zyban",
}


@cache
def conditions() -> Index:
    return Index(bundled_terms(_HERE / "conditions.txt"))


@cache
def items() -> Index:
    groups = {name: item for item, names in TOBACCO_ITEMS.items() for name in names.split(", ")}
    tobacco = [
        replace(term, name=groups[term.name], spellings=_bare(term))
        for term in bundled_terms(_LEXICONS / "tobacco.txt")
        if term.name in groups
    ]
    # Beside a health condition, "apple" and "water" need no other cue.
    food = [replace(term, cues=()) for term in bundled_terms(_LEXICONS / "food.txt")]
    return Index([*bundled_terms(_HERE / "items.txt"), *tobacco, *food])


def _bare(term: Term) -> tuple[str, ...]:
    """The term's spellings, less those that would hide the stopping inside the item."""
    stopping = ("quit", "stop", "nosmok", "nocig", "no ", "without ", "antismok", "smokefree")
    return tuple(spelling for spelling in term.spellings if not spelling.startswith(stopping))
