"""The words that the learner sees."""

import re
from collections.abc import Iterable
from hashlib import blake2b
from itertools import pairwise
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from smokewatch.text import normalise, words

type Codes = NDArray[np.uint64]

PAIR = 1 << 32  # set in the code of a pair of words
_ENDING = re.compile(r"(?<=\w{3})(?:'s|(?<=[xzsh])es)$")


def terms_of(text: str) -> set[str]:
    """Each word without its plural ending, and each pair of neighbours."""
    stems = [_stem(word) for word in words(text)]
    return {*stems, *map(" ".join, pairwise(stems))}


def _stem(word: str) -> str:
    word = word.removeprefix("#")
    if len(word) < 4 or word[-1] != "s":
        return word
    return _ENDING.sub("", word).removesuffix("s")


def codes_of(terms: Iterable[str]) -> Codes:
    """Weights are filed under these, so that they spell out no word."""
    return np.array([crc32(term.encode()) | (" " in term) * PAIR for term in terms], np.uint64)


def wording_of(text: str) -> int:
    """The same for texts that differ only in case, spacing, links and handles."""
    data = normalise(text).encode("utf-8", "surrogatepass")
    return int.from_bytes(blake2b(data, digest_size=8).digest())


def locate(known: Codes, codes: Codes) -> NDArray[np.intp]:
    """The places, in a sorted array, of those of the codes that are in it."""
    if not len(known):
        return np.empty(0, np.intp)
    places = np.searchsorted(known, codes).clip(max=len(known) - 1)
    return np.sort(places[known[places] == codes])
