"""Replays one head's corrections through a softmax model that adds to the bundled scores.

Corrections are few and one-sided: a dozen of them all say "oral". So each weight is held back in
proportion to how many ordinary posts it would move, and the lesson falls to the rarest term that
the corrections share. The embedding moves every post, and gains weight only from many of them.
"""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from river import optim
from scipy import sparse

from smokewatch.labels import HEADS, Head
from smokewatch.learning.lessons import Example, Target
from smokewatch.learning.terms import PAIR, Codes, codes_of, locate
from smokewatch.learning.weights import HeadWeights, log_odds, softmax
from smokewatch.models.calibration import Vector

# Each feature is scaled by one over the root of its penalty, so that all weights decay alike.
EMBEDDING_PENALTY = 3.0
BIAS_PENALTY = 30.0
RARE_PENALTY = 1.0  # for a term in one correction; it falls with the square of their number
LEAST_PENALTY = 0.01
COMMON_PENALTY = 1000.0  # added for a term in every post, and in proportion for the others
# A false alarm pages somebody, so severity learns little but rare terms that recur.
CAUTION: dict[Head, float] = {"severity": 30}
BATCH = 512
STEPS = 80
PASSES = 6
RATE = 0.1


@cache
def _common() -> dict[int, float]:
    """The share of ordinary posts that hold each common term."""
    lines = Path(__file__).with_name("common_terms.tsv").read_text(encoding="utf-8").splitlines()
    terms, rates = zip(*(line.split("\t") for line in lines), strict=True)
    return {
        code: int(rate) / 100_000
        for code, rate in zip(codes_of(terms).tolist(), rates, strict=True)
    }


class _Annealed(optim.base.Scheduler):
    def __init__(self, steps: int) -> None:
        self.steps = steps

    def get(self, t: int) -> float:
        return RATE * (1 - t / self.steps)


class Replay:
    """The same targets in the same order always give the same weights."""

    def __init__(self, head: Head, targets: Sequence[Target], typical: Vector) -> None:
        """`typical` holds the embeddings of varied posts, which set the origin and the scale."""
        self.targets = targets
        self._examples = [target.lesson.example for target in targets]
        self._own = log_odds(np.stack([e.reading.probabilities[head] for e in self._examples]))
        self._allowed = np.array([[name in t.labels for name in HEADS[head]] for t in targets])
        self._origin = typical.mean(axis=0)
        caution = CAUTION.get(head, 1)
        self._stretch = float((typical.var(axis=0).sum() * EMBEDDING_PENALTY * caution) ** -0.5)
        self._bias = (BIAS_PENALTY * caution) ** -0.5
        self._codes, self._scales = _vocabulary(self._examples, caution)
        self._dense, self._sparse = self._features(self._examples)

    def weights(self) -> HeadWeights:
        dense, terms = np.split(self._fitted, [self._dense.shape[1]])
        embedding = dense[:-1] * self._stretch
        wordings = np.array([example.wording for example in self._examples], np.uint64)
        order = wordings.argsort()
        return HeadWeights(
            recipe=recipe_of(self.targets),
            bias=dense[-1] * self._bias - self._origin @ embedding,
            embedding=embedding,
            codes=self._codes,
            terms=terms * self._scales[:, None],
            wordings=wordings[order],
            allowed=self._allowed[order],
        )

    def influence(self, others: Sequence[Example], shifts: Vector) -> Vector:
        """How far each target moved the others' scores along `shifts`, which has a row for each.

        Fitted weights are the sum of each target's features times its remaining error, so this
        needs no second fit.
        """
        moved = np.vstack([part.T @ shifts for part in self._features(others)])
        errors = self._errors(self._fitted, slice(None))
        return np.asarray(-(errors * _scores(self._dense, self._sparse, moved)).sum(axis=1))

    @cached_property
    def _fitted(self) -> Vector:
        size = self._dense.shape[1] + len(self._codes)
        weights = np.zeros((size, self._own.shape[1]), np.float32)
        batches = list(_batches(len(self.targets)))
        optimiser = optim.Adam(_Annealed(len(batches)), beta_1=0.8, beta_2=0.99)
        for rows in batches:
            errors = self._errors(weights, rows)
            errors *= len(self.targets) / len(errors)
            gradient = np.vstack([self._dense[rows].T @ errors, self._sparse[rows].T @ errors])
            optimiser.step(weights, gradient + weights)  # in place
        return weights

    def _errors(self, weights: Vector, rows: slice | NDArray[np.intp]) -> Vector:
        scores = self._own[rows] + _scores(self._dense[rows], self._sparse[rows], weights)
        return softmax(scores) - softmax(np.where(self._allowed[rows], scores, -np.inf))

    def _features(self, examples: Sequence[Example]) -> tuple[Vector, sparse.csr_array]:
        embeddings = np.stack([example.reading.embedding for example in examples])
        bias = np.full((len(examples), 1), self._bias, np.float32)
        places = [locate(self._codes, example.codes) for example in examples]
        columns, starts = np.concatenate(places), np.cumsum([0, *map(len, places)])
        shape = len(examples), len(self._codes)
        return (
            np.hstack([(embeddings - self._origin) * self._stretch, bias]),
            sparse.csr_array((self._scales[columns], columns, starts), shape),
        )


def recipe_of(targets: Sequence[Target]) -> NDArray[np.int64]:
    return np.array([(target.lesson.seq, len(target.labels)) for target in targets], np.int64)


def _scores(dense: Vector, terms: sparse.csr_array, weights: Vector) -> Vector:
    return np.asarray(dense @ weights[: dense.shape[1]] + terms @ weights[dense.shape[1] :])


def _vocabulary(examples: Sequence[Example], caution: float) -> tuple[Codes, Vector]:
    codes, counts = np.unique(np.concatenate([e.codes for e in examples]), return_counts=True)
    kept = (counts > 1) | (codes < PAIR)
    codes, counts = codes[kept], counts[kept]
    common = _common()
    shares = np.array([common.get(code, 0) for code in codes.tolist()])
    penalties = np.maximum(RARE_PENALTY / counts**2, LEAST_PENALTY) + COMMON_PENALTY * shares
    return codes, ((penalties * caution) ** -0.5).astype(np.float32)


def _batches(size: int) -> Iterator[slice | NDArray[np.intp]]:
    if size <= BATCH:
        yield from [slice(None)] * STEPS
        return
    random, parts = np.random.default_rng(0), -(-size // BATCH)
    for _ in range(max(PASSES, STEPS // parts)):
        yield from np.array_split(random.permutation(size), parts)
