"""Turns examples into tensors.

A batch is packed into full rows, not padded, so posts of every length share it at little cost.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from smokewatch.models.outputs import OUTPUTS
from training.corpus import Example

ROW = 176  # tokens: a window and its ends, rounded up for the processor's vectors
LABELS = [(output, label) for output, labels in OUTPUTS.items() for label in labels]


class Batch(NamedTuple):
    tokens: Tensor  # rows of posts laid end to end
    positions: Tensor  # of each token within its post
    owners: Tensor  # the number of each token's post; the padding has the next number
    right: Tensor  # for each post, the labels that are right. All, where the output is not known
    weights: Tensor  # for each post and output; 0 where it is not known
    asked: Tensor  # for each post, the outputs that mean something: a pair has only its relation


def pack(posts: Sequence[Sequence[int]]) -> list[np.ndarray]:
    """Tokens, positions and owners. The longest post goes first, into the first row with room."""
    lengths = np.array([len(post) for post in posts])
    used, starts = np.zeros_like(lengths), np.zeros_like(lengths)
    for number in np.argsort(-lengths, kind="stable"):
        row = np.argmax(used + lengths[number] <= ROW)
        starts[number] = row * ROW + used[row]
        used[row] += lengths[number]
    owners = np.repeat(np.arange(len(posts)), lengths)
    positions = np.concatenate([np.arange(length) for length in lengths])
    rows = np.zeros((3, np.count_nonzero(used) * ROW), np.int64)
    rows[2] = len(posts)
    rows[:, starts[owners] + positions] = list(chain(*posts)), positions, owners
    return list(rows.reshape(3, -1, ROW))


def batch_of(examples: Sequence[Example], tokenizer: Tokenizer) -> Batch:
    posts = [tokenizer.encode(example.text).ids for example in examples]
    right = [[label in e.targets.get(name, (label,)) for name, label in LABELS] for e in examples]
    weights = [[e.weights.get(n, 1.0) * (n in e.targets) for n in OUTPUTS] for e in examples]
    asked = [[e.is_pair == (name == "relation") for name in OUTPUTS] for e in examples]
    parts = *pack(posts), np.array(right), np.array(weights, np.float32), np.array(asked)
    return Batch(*map(torch.from_numpy, parts))
