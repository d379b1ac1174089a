"""Turns examples into tensors.

A batch is packed into full rows, not padded, so posts of every length share it at little cost.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.utils.data import DataLoader

from smokewatch.models.outputs import OUTPUTS
from training.corpus import Example
from training.pretrained import Pretrained, load_tokenizer

ROW = 176  # tokens: a window and its ends, rounded up for the processor's vectors
LABELS = [(output, label) for output, labels in OUTPUTS.items() for label in labels]


class Batch(NamedTuple):
    tokens: Tensor  # rows of posts laid end to end
    positions: Tensor  # of each token within its post
    owners: Tensor  # the number of each token's post; the padding has the next number
    right: Tensor  # for each post, the labels that are right. All, where the output is not known
    weights: Tensor  # for each post and output; 0 where it is not known
    asked: Tensor  # for each post, the outputs that mean something: a pair has only its relation


def device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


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


@cache
def _tokenizer(encoder: Pretrained) -> Tokenizer:
    return load_tokenizer(encoder).compile()


def batch_of(examples: Sequence[Example], encoder: Pretrained) -> Batch:
    posts = [_tokenizer(encoder).encode(example.text).ids for example in examples]
    right = [[label in e.targets.get(name, (label,)) for name, label in LABELS] for e in examples]
    weights = [[e.weights.get(n, 1.0) * (n in e.targets) for n in OUTPUTS] for e in examples]
    asked = [[e.is_pair == (name == "relation") for name in OUTPUTS] for e in examples]
    parts = *pack(posts), np.array(right), np.array(weights, np.float32), np.array(asked)
    return Batch(*map(torch.from_numpy, parts))


@dataclass(frozen=True)
class _Batches:
    examples: Sequence[Example]
    encoder: Pretrained

    def __getitem__(self, numbers: list[int]) -> Batch:
        return batch_of([self.examples[number] for number in numbers], self.encoder)


def batches(
    examples: Sequence[Example], groups: Sequence[Tensor], encoder: Pretrained
) -> Iterator[Batch]:
    """One batch for each group of numbers. A GPU needs several processes to keep it fed."""
    on_gpu = device() == "cuda"
    loader = DataLoader(
        _Batches(examples, encoder),
        sampler=[group.tolist() for group in groups],
        batch_size=None,
        num_workers=4 if on_gpu else 0,
        pin_memory=on_gpu,
    )
    for batch in loader:
        yield Batch(*(part.to(device(), non_blocking=True) for part in batch))
