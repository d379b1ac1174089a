"""What has been learned, as plain arrays, and how it adjusts the bundled model's reading."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from smokewatch.labels import HEADS, Head
from smokewatch.learning.terms import Codes, codes_of, locate, terms_of, wording_of
from smokewatch.models import Reading
from smokewatch.models.calibration import Vector

DOUBT = 1e-4  # added to each probability, so that no label is beyond the reach of corrections


def log_odds(probabilities: Vector) -> Vector:
    return np.asarray(np.log(probabilities + DOUBT), np.float32)


def softmax(scores: Vector) -> Vector:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True), np.float32)


class HeadWeights(NamedTuple):
    """Scores that are added to one head's own. Each matrix has a column for each label."""

    recipe: NDArray[np.int64]  # the rows of `corrections` that it replays
    bias: Vector
    embedding: Vector
    codes: Codes  # sorted
    terms: Vector  # a row for each code
    wordings: Codes  # the corrected texts, sorted
    allowed: NDArray[np.bool_]  # a row for each wording: the labels that its correction allows

    def adjust(self, own: Vector, embedding: Vector, codes: Codes, wording: Codes) -> Vector:
        scores = log_odds(own) + self.bias + embedding @ self.embedding
        scores += self.terms[locate(self.codes, codes)].sum(axis=0)
        for place in locate(self.wordings, wording):
            scores[~self.allowed[place]] = -np.inf
        return softmax(scores)


@dataclass(frozen=True)
class Weights:
    """An `Adapter`. A head that has had no correction is left exactly as it was."""

    heads: Mapping[Head, HeadWeights]
    version: str = ""

    def adjust(self, reading: Reading) -> dict[Head, Vector]:
        if not self.heads:
            return {}
        codes = codes_of(terms_of(reading.text))
        wording = np.array([wording_of(reading.text)], np.uint64)
        return {
            head: weights.adjust(reading.probabilities[head], reading.embedding, codes, wording)
            for head, weights in self.heads.items()
        }

    def to_bytes(self) -> bytes:
        arrays = {
            f"{head}.{name}": array
            for head, weights in self.heads.items()
            for name, array in weights._asdict().items()
        }
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes, version: str = "") -> Weights:
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            heads = {
                head: HeadWeights(*(arrays[f"{head}.{name}"] for name in HeadWeights._fields))
                for head in HEADS
                if f"{head}.bias" in arrays
            }
        return cls(heads, version)
