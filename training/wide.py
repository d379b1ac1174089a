"""Linear SVMs on tokens and token pairs, whose scores are added to the network's logits.

They know rare words that a small encoder blurs, and cost next to nothing at run time. Severity's
counts for little, since a bag of words drowns one urgent sentence in a calm post.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.svm import LinearSVC

from smokewatch.models.outputs import OUTPUTS
from training.corpus import Example
from training.pretrained import load_tokenizer

VOCABULARY, PAIR_BUCKETS = 30_522, 131_071
# What an SVM's score is worth in logits, for the first outputs in their order.
STRENGTHS = {"category": 1.1, "product": 1.1, "status": 1.1, "severity": 0.8, "relapse": 1.5}


@dataclass(frozen=True)
class Wide:
    """A post's score is the sum of its features' `weights`, over the length of their `rarity`."""

    weights: np.ndarray  # a row for each feature, a column for each label
    bias: np.ndarray
    rarity: np.ndarray

    @staticmethod
    def average(models: Sequence[Wide]) -> Wide:
        fields = zip(*(vars(model).values() for model in models), strict=True)
        return Wide(*(np.mean(values, axis=0) for values in fields))


def features(tokens: Sequence[int]) -> np.ndarray:
    """The exported graph computes the same."""
    ids = np.array(tokens)
    return np.concatenate([ids, VOCABULARY + (ids[:-1] * VOCABULARY + ids[1:]) % PAIR_BUCKETS])


def fit_wide(examples: Sequence[Example]) -> Wide:
    tokenizer = load_tokenizer().compile()
    posts = [features(tokenizer.encode(example.text).ids) for example in examples]
    size = VOCABULARY + PAIR_BUCKETS
    seen_in = np.bincount(np.concatenate([np.unique(post) for post in posts]), minlength=size)
    rarity = 1 + np.log((1 + len(posts)) / (1 + seen_in))
    values = np.concatenate([rarity[post] / np.linalg.norm(rarity[post]) for post in posts])
    starts = np.cumsum([0, *map(len, posts)])
    matrix = csr_matrix((values, np.concatenate(posts), starts), (len(posts), size))
    matrix.sum_duplicates()
    weights, bias = [], []
    for head, strength in STRENGTHS.items():
        rows = [row for row, example in enumerate(examples) if head in example.targets]
        truth = [OUTPUTS[head].index(examples[row].targets[head][0]) for row in rows]
        importance = [examples[row].weights.get(head, 1.0) for row in rows]
        svm = LinearSVC(C=0.5, class_weight="balanced", random_state=0)
        svm.fit(matrix[rows], truth, importance)
        signs = [-1, 1] if len(svm.coef_) == 1 else [1]  # two labels share one score
        scale = strength * np.array(signs)
        weights.append(scale * svm.coef_.T * rarity[:, None])
        bias.append(scale * svm.intercept_)
    parts = np.hstack(weights), np.concatenate(bias), rarity
    return Wide(*(part.astype(np.float32) for part in parts))
